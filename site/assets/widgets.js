// What the search and the upgrade view are drawn with. Text only ever enters the page as text nodes.
"use strict";
window.reproWidgets = (() => {
  const { parse, isPrerelease, canonical, same } = window.reproVersions ?? {};
  const data = window.reproData;

  function element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children.flat(Infinity).filter(Boolean));
    return node;
  }

  const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const tag = (text) => [" ", element("span", { class: "tag" }, text)];
  const swatch = (state) => element("span", { class: `swatch ${data.looks[state].css}`, "aria-hidden": true }, data.looks[state].symbol);

  function copyable(text, label) {
    const button = element("button", { type: "button", "data-copy": "", "aria-label": `Copy ${label}` }, "Copy");
    return element("div", { class: "copyable" }, element("code", {}, text), button);
  }

  function verdict(entry) {
    const caveats = entry.caveats.length > 0 && element("span", { class: "meta" }, ` (${entry.caveats.join("; ")})`);
    return element("p", {}, `${entry.package}${entry.device === "cuda" ? " on GPU" : ""}: ${entry.verdict}`, caveats);
  }

  // Fills the package, from and to of a form. What is not given falls back to the step to the newest release.
  function fillPicker({ elements }, { name, from, to }) {
    const known = data.packages.find((each) => each.name === canonical(name ?? "")) ?? data.packages[0];
    if (!known) return;
    const usable = known.releases.filter((each) => !each.yanked && !isPrerelease(parse(each.version))).map((each) => each.version);
    to ||= usable.at(-1);
    const position = known.releases.findIndex((each) => same(each.version, to));
    from ||= known.releases.slice(0, Math.max(position, 0)).findLast((each) => !each.yanked)?.version ?? to;
    elements.package.value = known.name;
    for (const [select, wanted] of [[elements.from, from], [elements.to, to]]) {
      const options = known.releases.map((each) => new Option(each.version + (each.yanked ? " (yanked)" : ""), each.version)).reverse();
      if (wanted && !options.some((option) => same(option.value, wanted))) options.unshift(new Option(wanted, wanted));
      select.replaceChildren(...options);
      select.value = options.find((option) => same(option.value, wanted))?.value ?? "";
    }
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

  return { loadScript, element, sentence, counted, tag, swatch, copyable, verdict, fillPicker, setQuery };
})();
