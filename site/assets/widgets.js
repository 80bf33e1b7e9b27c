// What the search and the upgrade view are drawn with. Text only ever enters the page as text nodes.
"use strict";
window.reproWidgets = (() => {
  function element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children.flat(Infinity).filter(Boolean));
    return node;
  }

  const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const tag = (text) => [" ", element("span", { class: "tag" }, text)];
  const meta = (...content) => element("p", { class: "meta" }, content);
  const conditionTags = ({ applies, unless }) => [applies.length > 0 && tag(`only with ${applies.join(", ")}`), unless.length > 0 && tag(`not with ${unless.join(" or ")}`)];
  const releaseAddress = (name, version) => `packages/${encodeURIComponent(name)}/${encodeURIComponent(version)}.html`;

  function copyable(text, label) {
    const button = element("button", { type: "button", "data-copy": "", "aria-label": `Copy ${label}` }, "Copy");
    return element("div", { class: "copyable" }, element("code", {}, text), button);
  }

  function setQuery(parameters) {
    const query = new URLSearchParams(parameters).toString();
    history.replaceState(null, "", location.pathname + (query && `?${query}`) + location.hash);
  }

  const scripts = new Map();

  // Once for each path. A page opened from file:// may run a script, but may not fetch.
  function loadScript(path) {
    if (!scripts.has(path)) {
      const loading = new Promise((resolve, reject) => {
        const script = element("script", { src: path });
        script.async = false; // They run in the order in which they were asked for.
        script.onload = resolve;
        script.onerror = () => {
          scripts.delete(path);
          reject(new Error(`${path} could not be loaded.`));
        };
        document.head.append(script);
      });
      scripts.set(path, loading);
    }
    return scripts.get(path);
  }

  return { loadScript, element, sentence, counted, tag, meta, conditionTags, releaseAddress, copyable, setQuery };
})();
