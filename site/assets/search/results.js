// What a search shows, and in which order. The cases come at once, and what was read from releases follows.
"use strict";
window.reproResults = (() => {
  const { element, counted, loadScript } = window.reproWidgets;
  const { findMatches, releaseNamed } = window.reproFind;
  const cards = window.reproCards;
  const [CASES_SHOWN, CHANGES_SHOWN] = [12, 3];
  const NAME = /^[`'"]?[\w.:-]{2,500}(?:\(\w*=?\))?[`'"]?$/;
  const NOTHING_READ = { blames: [], notes: [], uncovered: [] };

  // As `_stated_in` in registry/diagnosis/diagnose.py.
  async function statedIn(text) {
    const lines = text.split("\n").filter((line) => !/error:|pip3? install/i.test(line));
    if (!/\d/.test(lines.join(""))) return null;
    await loadScript("assets/stated/read.js");
    try {
      return await reproStated.read(lines.join("\n"));
    } catch (error) {
      if (error instanceof reproStated.Unreadable) return null;
      throw error;
    }
  }

  // All that takes more loading: the user's versions, the changes that explain an error, and a name's history.
  async function readAbout(text) {
    if (releaseNamed(text, reproData.packages.map(({ name }) => name))) return NOTHING_READ;
    const stated = NAME.test(text) ? null : await statedIn(text);
    if (!reproData.has_history) return { ...NOTHING_READ, stated };
    await loadScript("assets/api/loading.js");
    if (NAME.test(text)) return { ...NOTHING_READ, name: await reproApi.ask("names", (api) => api.nameHistory(text, /[A-Z]/.test(text))) };
    return { ...(await reproApi.ask("errors", (api) => api.diagnose(text, stated))), stated };
  }

  function notesOf({ blames, notes, uncovered, failure }) {
    const sides = new Set(blames.filter(({ certain }) => !certain).map(({ too_new }) => too_new));
    return [
      ...(sides.size > 1 ? ["Your version decides which it is. Paste it with the error, as pip freeze prints it."] : []),
      ...notes,
      ...uncovered.map((note) => `${note} Only the terminal can tell more: repro find --read reads it from your index.`),
      ...(failure ? [`The API history was not searched: ${failure}`] : []),
    ];
  }

  // `read` is missing for as long as it is being loaded.
  function resultsFor(text, read) {
    const { blames, name, stated } = read ?? NOTHING_READ;
    const matches = findMatches(text, blames.length > 0);
    const release = releaseNamed(text, reproData.packages.map((each) => each.name));
    const named = reproData.packages.find((each) => each.name === reproVersions.canonical(text));
    const hasName = name && (name.answer || (name.suggestions.length > 0 && !matches.length));
    const pages = [...(release ? cards.releaseCards(...release) : []), ...(named ? [cards.packageCard(named)] : [])];
    const names = hasName ? [cards.nameCard(name)] : [];
    const cases = matches.slice(0, CASES_SHOWN).map((match) => cards.caseCard(match, stated?.packages ?? new Map()));
    const changes = blames.slice(0, CHANGES_SHOWN).map(cards.changeCard);
    // A plain word, such as gemma, is more likely meant as a word than as the model type of that name.
    const [leading, following] = /^[a-z\d-]+$/.test(text) ? [[], names] : [names, []];
    const found = [...pages, ...leading, ...(matches.some(cards.isFirm) ? [...cases, ...changes] : [...changes, ...cases]), ...following];
    const counts = [[pages.length + names.length, "page"], [matches.length, "matching case"], [changes.length, "change"]];
    let status = counts.filter(([number]) => number).map((count) => counted(...count)).join(", ");
    if (matches.length > CASES_SHOWN) status += `; the best ${CASES_SHOWN} are shown`;
    else if (matches.length + changes.length > 1) status += ", best first";
    if (!read) return { status: status || "Searching…", items: found };
    const items = [...found, ...notesOf(read).map((note) => cards.noteCard(note))];
    if (found.length) return { status, items };
    if (release) return { status: `No package here has a release ${release[1]}.`, items };
    const unexplained = reproData.has_history && !read.failure ? ", and no change that was read explains it" : "";
    const next = cards.noteCard(
      "It may still be a bug: ",
      element("a", { href: "#unknown" }, "a bisect finds the release to blame"),
      ". Only the terminal's repro find also searches your own runs, and the other errors that were seen while measuring.",
    );
    return { status: `None of the ${counted(reproData.cases.length, "known case")} matches${unexplained}.`, items: [...items, next] };
  }

  return { NOTHING_READ, readAbout, resultsFor };
})();
