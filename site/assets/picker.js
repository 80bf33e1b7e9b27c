// A package with its from and to: one row of the upgrade view, or the form on the home page.
"use strict";
window.reproPicker = (() => {
  const LATEST = "latest";
  const choicesOf = (name) => window.reproReleases.find((each) => each.name === name);
  const usable = ({ versions, yanked, early }) => versions.filter((each) => !yanked.includes(each) && !early.includes(each));
  const newest = (choices) => usable(choices).at(-1) ?? choices.versions.at(-1);

  // The release before that one.
  function stepBack(choices, to) {
    const target = to === LATEST ? newest(choices) : to;
    return usable(choices).findLast((each) => choices.versions.indexOf(each) < choices.versions.indexOf(target)) ?? target;
  }

  // `others` gives words to values that are no known release.
  function fill(row, { name, from, to }, others = {}) {
    const choices = choicesOf(name) ?? { versions: [], yanked: [], early: [] };
    const releases = choices.versions.map((each) => [each, each + (choices.yanked.includes(each) ? " (yanked)" : "")]).reverse();
    const lists = {
      package: [name, window.reproReleases.map((each) => [each.name, each.name])],
      from: [from, releases],
      to: [to, [[LATEST, "newest"], ...releases]],
    };
    for (const [key, [value = "", options]] of Object.entries(lists)) {
      const select = row.querySelector(`[name=${key}]`);
      const all = options.some(([each]) => each === value) ? options : [[value, others[key] ?? value], ...options];
      // Replacing them would close a list that is open.
      if (all.join() !== [...select.options].map((each) => [each.value, each.text]).join()) {
        select.replaceChildren(...all.map(([each, words]) => new Option(words, each)));
      }
      select.value = value;
    }
  }

  // A browser cannot restore lists that a script fills, so Back takes the choice from the tab's storage.
  function run(form) {
    const { package: name, from, to } = form.elements;
    const choose = (choices) => fill(form, { name: choices.name, from: stepBack(choices, LATEST), to: LATEST });
    form.hidden = window.reproReleases.length === 0;
    if (form.hidden) return;
    choose(window.reproReleases[0]);
    name.addEventListener("change", () => choose(choicesOf(name.value)));
    form.addEventListener("change", () => sessionStorage.setItem("repro-picker", JSON.stringify({ name: name.value, from: from.value, to: to.value })));
    const saved = JSON.parse(sessionStorage.getItem("repro-picker"));
    if (choicesOf(saved?.name)) fill(form, saved);
  }

  document.querySelectorAll("form[data-picker]").forEach(run);
  return { LATEST, choicesOf, newest, stepBack, fill };
})();
