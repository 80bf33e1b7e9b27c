// The search and the upgrade picker of the home page.
"use strict";
(() => {
  const { element, counted, tag, swatch, copyable, verdict, fillPicker, setQuery } = window.reproWidgets;
  const data = window.reproData;
  const BASIS = { "error-and-place": "same error, same place", error: "same error message", words: "similar words" };
  const ELSEWHERE = "same message, raised elsewhere: it may be unrelated";
  const LONGEST_SHARED_QUERY = 120;
  const query = document.getElementById("query");
  const picker = document.getElementById("pick");

  function workaround({ description, trials }, device) {
    const measured = trials[device] ?? [];
    const outcomes = new Set(measured.map((trial) => trial.outcome));
    outcomes.delete("unavailable");
    const state = outcomes.size > 1 ? "other-error" : ([...outcomes][0] ?? "not-run");
    const where = measured.map((trial) => trial.text).join("; ") || "not measured on any affected release";
    return element("li", {}, swatch(state), element("span", {}, description, element("span", { class: "meta" }, ` ${where}`)));
  }

  function result(match) {
    const entry = data.cases.find(({ id }) => id === match.case);
    const condition = entry.applies.length > 0 && tag(`only with ${entry.applies.join(", ")}`);
    return element(
      "li",
      { class: "card", "data-case": entry.id },
      element(
        "div",
        {},
        element("h3", {}, element("a", { href: entry.page }, entry.title), tag(match.elsewhere ? ELSEWHERE : BASIS[match.basis]), condition),
        verdict(entry),
        entry.workarounds.length > 0 &&
          element("ul", { class: "trials", "aria-label": "Workarounds" }, entry.workarounds.map((each) => workaround(each, entry.device))),
      ),
      !match.elsewhere && entry.pin && copyable(entry.pin, "the pin"),
    );
  }

  function search() {
    const text = query.value.trim();
    const matches = window.reproFind.findMatches(text, data);
    const count = matches.length
      ? `${counted(matches.length, "matching case")}${matches.length > 1 ? ", best first" : ""}`
      : `None of the ${counted(data.cases.length, "known case")} matches. It may still be a bug: repro bisect finds the release to blame.`;
    document.getElementById("match-count").textContent = text && count;
    document.querySelector("#matches ol").replaceChildren(...matches.map(result));
    // A traceback holds private paths, so only a few words go into the address.
    setQuery(text && text.length <= LONGEST_SHARED_QUERY && !text.includes("\n") ? { q: text } : {});
  }

  let pending;
  query.addEventListener("input", () => {
    clearTimeout(pending);
    pending = setTimeout(search, 100);
  });
  query.value ||= new URLSearchParams(location.search).get("q") ?? "";
  addEventListener("pageshow", () => query.value && search());

  fillPicker(picker, {});
  picker.elements.package.addEventListener("change", ({ target }) => fillPicker(picker, { name: target.value }));
})();
