// A package with its from and to: one row of the upgrade view, or the form on the home page.
"use strict";
window.reproPicker = (() => {
  const LATEST = "latest";
  const choicesOf = (name) => window.reproReleases.find((choices) => choices.name === name);
  const usable = ({ versions, yanked, early }) => versions.filter((version) => !yanked.includes(version) && !early.includes(version));
  const newest = (choices) => usable(choices).at(-1) ?? choices.versions.at(-1);

  // The release before that one.
  function stepBack(choices, to) {
    const target = to === LATEST ? newest(choices) : to;
    return usable(choices).findLast((version) => choices.versions.indexOf(version) < choices.versions.indexOf(target)) ?? target;
  }

  // `others` gives words to values that are no known release.
  function fill(row, { name, from, to }, others = {}) {
    const choices = choicesOf(name) ?? { versions: [], yanked: [], early: [] };
    const releases = choices.versions.map((version) => [version, version + (choices.yanked.includes(version) ? " (yanked)" : "")]).reverse();
    const lists = {
      package: [name, window.reproReleases.map((known) => [known.name, known.name])],
      from: [from, releases],
      to: [to, [[LATEST, "newest"], ...releases]],
    };
    for (const [key, [value = "", options]] of Object.entries(lists)) {
      const select = row.querySelector(`[name=${key}]`);
      const all = options.some(([option]) => option === value) ? options : [[value, others[key] ?? value], ...options];
      // Replacing them would close a list that is open.
      if (all.join() !== [...select.options].map((option) => [option.value, option.text]).join()) {
        select.replaceChildren(...all.map(([option, words]) => new Option(words, option)));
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
