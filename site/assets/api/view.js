// The view of one name's history.
"use strict";
(() => {
  const { element, counted, tag, releaseAddress, copyable } = window.reproWidgets;
  const STATES = { present: ["pass", "✓", "has it"], absent: ["unavailable", "–", "lacks it"], unknown: ["not-run", "?", "cannot tell"] };
  const view = document.getElementById("history");

  const nameLink = (name) => element("a", { href: `?${new URLSearchParams({ name })}` }, name);

  function stretchItem({ versions, state, why }) {
    const [css, symbol, words] = STATES[state];
    const chip = element("span", { class: `chip ${css}` }, element("span", { class: "symbol", "aria-hidden": true }, symbol), element("span", { class: "version" }, reproApi.span(versions)));
    return element("li", { "data-state": state }, chip, element("span", { class: "meta" }, words, why && `: ${why}`));
  }

  function changeRow({ package: name, kind, at, before, detail, moved_to, isExact, date }) {
    const release = element("a", { class: "version", href: releaseAddress(name, at) }, at);
    const what = kind === "changed" ? detail : [kind, detail].filter(Boolean).join(": ");
    return element(
      "tr",
      { "data-kind": kind },
      element("th", { scope: "row" }, release, !isExact && element("small", {}, `or earlier, after ${before}`)),
      element("td", { class: "meta unbroken" }, date),
      element("td", {}, what, moved_to && ["; see ", moved_to.includes(".") ? nameLink(moved_to) : moved_to]),
    );
  }

  function timeline({ name, package: owner, versions, changes, stretches, answer }) {
    const head = element("thead", {}, element("tr", {}, ["Release", "Released", "Change"].map((heading) => element("th", { scope: "col" }, heading))));
    return [
      element("div", { class: "card" }, element("h2", {}, answer, tag("read, not run")), element("ol", { class: "stretches", "aria-label": "Releases" }, stretches.map(stretchItem))),
      changes.length ? element("table", { class: "plain stacking" }, head, element("tbody", {}, changes.map(changeRow).reverse())) : element("p", {}, "Reading shows no change to it."),
      element("p", { class: "meta" }, `This covers ${counted(versions.length, "release")} of ${owner}, ${reproApi.span(versions)}. Reading does not see a changed default or result. In a terminal:`),
      element("div", {}, copyable(`repro api ${name.includes("(") ? `'${name}'` : name}`, "the command")),
    ];
  }

  function refusal({ problem, suggestions = [] }) {
    const guesses = suggestions.length > 0 && [" Did you mean ", suggestions.map((name, place) => [place > 0 && " or ", nameLink(name)]), "?"];
    return [element("p", { class: "notice" }, problem, guesses)];
  }

  async function show(name) {
    document.title = `${name} · ${document.title}`;
    view.replaceChildren(element("p", { class: "meta" }, "Looking it up…"));
    const found = await reproApi.ask("names", (api) => api.nameHistory(name)).catch((error) => ({ problem: error.message }));
    view.replaceChildren(...(found.problem ? refusal(found) : timeline(found)));
  }

  const name = new URLSearchParams(location.search).get("name")?.trim();
  // After Back, a browser would put back what was typed last.
  addEventListener("pageshow", () => (document.getElementById("name").value = name ?? ""));
  if (name) show(name);
})();
