// What a search shows, and in which order. The cases come at once, and what was read from releases follows.
"use strict";
window.reproResults = (() => {
  const { element, counted, loadScript } = window.reproWidgets;
  const { findMatches, releaseNamed } = window.reproFind;
  const { Adviser, isFirm } = window.reproAdvice;
  const cards = window.reproCards;
  const [CASES_SHOWN, CHANGES_SHOWN, REGIONS_SHOWN] = [12, 3, 3];
  const NAME = /^[`'"]?[\w.:-]{2,500}(?:\(\w*=?\))?[`'"]?$/;
  const hasGrids = reproData.grid_owners.length > 0;
  const NOTHING_READ = { blames: [], notes: [], uncovered: [], isError: false, regions: [], adviser: new Adviser() };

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

  const loadAll = (...scripts) => Promise.all(scripts.map((script) => loadScript(`assets/${script}.js`)));

  async function askHistory(part, question) {
    await loadAll("api/loading");
    return reproApi.ask(part, question);
  }

  async function adviserFor({ packages }) {
    await loadAll("upgrade/data", "upgrade", "upgrade/grids", "upgrade/requirements");
    // A grid comes with the data of its first package, which need not be among the user's.
    await reproUpgradeData.load([...reproData.grid_owners, ...packages.keys()]);
    return new Adviser(packages, reproPairs.gridsOf(reproData.grid_owners, "cpu"), new reproRequirements(new Map(), null));
  }

  async function regionsIn(text, adviser) {
    if (!hasGrids || !text.includes(":")) return [];
    await loadAll("search/region-data", "search/regions");
    return reproRegions.regionsWithError(text, adviser);
  }

  // Only where nothing else answers.
  async function guessesFor(text, adviser) {
    if (!reproData.has_history || matchesOf(text, false).length) return [];
    const gist = reproFind.gistOf(text);
    return (await askHistory("errors", (api) => api.guessedFromNames(gist, adviser.versions))).map((blame) => adviser.forBlame(blame));
  }

  // All that takes more loading: the user's versions, the changes and the grids that explain an error, and a name's history.
  async function readAbout(text) {
    if (releaseNamed(text, reproData.packages.map(({ name }) => name))) return NOTHING_READ;
    if (NAME.test(text)) {
      const name = reproData.has_history && (await askHistory("names", (api) => api.nameHistory(text, /[A-Z]/.test(text))));
      return { ...NOTHING_READ, name, blames: name.answer ? [] : await guessesFor(text, NOTHING_READ.adviser) };
    }
    const stated = await statedIn(text);
    const adviser = stated?.packages.size ? await adviserFor(stated) : new Adviser();
    const causes = reproData.has_history ? await askHistory("errors", (api) => api.diagnose(text, stated)) : NOTHING_READ;
    const [blames, regions] = [causes.blames.map((blame) => adviser.forBlame(blame)), await regionsIn(text, adviser)];
    return { ...causes, isError: blames.length > 0, blames: blames.length || regions.length ? blames : await guessesFor(text, adviser), regions, adviser };
  }

  function notesOf({ blames, notes, uncovered, failure, adviser }) {
    const sides = new Set(blames.filter(({ certain }) => !certain).map(({ too_new }) => too_new));
    return [
      ...(sides.size > 1 ? ["Your version decides which it is. Paste it with the error, as pip freeze prints it."] : []),
      ...notes,
      ...adviser.notes(),
      ...uncovered.map((note) => `${note} Only the terminal can tell more: repro find --read reads it from your index.`),
      ...(failure ? [`Only the cases were searched: ${failure}`] : []),
    ];
  }

  let lastMatched = {};

  // A long log takes a while, and is asked about twice.
  function matchesOf(text, isError) {
    const isSame = lastMatched.text === text && (lastMatched.isError === isError || lastMatched.matches.some(({ basis }) => basis !== "words"));
    if (!isSame) lastMatched = { text, isError, matches: findMatches(text, isError) };
    return lastMatched.matches;
  }

  // `read` is missing for as long as it is being loaded.
  function resultsFor(text, read) {
    const { blames, name, regions, adviser, isError } = read ?? NOTHING_READ;
    const matches = matchesOf(text, isError);
    const release = releaseNamed(text, reproData.packages.map((pkg) => pkg.name));
    const named = reproData.packages.find((pkg) => pkg.name === reproVersions.canonical(text));
    const hasName = name && (name.answer || (name.suggestions.length > 0 && !matches.length));
    const pages = [...(release ? cards.releaseCards(...release) : []), ...(named ? [cards.packageCard(named)] : [])];
    const names = hasName ? [cards.nameCard(name)] : [];
    const cases = matches.slice(0, CASES_SHOWN).map((match) => cards.caseCard(match, adviser));
    const changes = blames.slice(0, CHANGES_SHOWN).map(cards.changeCard);
    const pairs = regions.slice(0, REGIONS_SHOWN).map(cards.regionCard);
    const [firm, loose] = [true, false].map((wanted) => pairs.filter((_, place) => regions[place].isFirm === wanted));
    const explained = blames[0]?.certain ? [...changes, ...firm] : [...firm, ...changes];
    // A plain word, such as gemma, is more likely meant as a word than as the model type of that name.
    const [leading, following] = /^[a-z\d-]+$/.test(text) || changes.length > 0 ? [[], names] : [names, []];
    const casesLead = matches.some(isFirm) || (matches[0]?.basis === "words" && !blames[0]?.certain);
    const found = [...pages, ...leading, ...(casesLead ? [...cases, ...explained] : [...explained, ...cases]), ...loose, ...following];
    const counts = [[pages.length + names.length, "page"], [matches.length, "matching case"], [changes.length, "change"], [pairs.length, "grid"]];
    let status = counts.filter(([number]) => number).map((count) => counted(...count)).join(", ");
    if (matches.length > CASES_SHOWN) status += `; the best ${CASES_SHOWN} are shown`;
    else if (matches.length + changes.length + pairs.length > 1) status += ", best first";
    if (!read) return { status: status || "Searching…", items: found };
    const items = [...found, ...notesOf(read).map((note) => cards.noteCard(note))];
    if (found.length) return { status, items };
    if (release) return { status: `No package here has a release ${release[1]}.`, items };
    const unexplained = reproData.has_history && !read.failure ? ", and no change that was read explains it" : "";
    const next = cards.noteCard(
      "It may still be a bug: ",
      element("a", { href: "#unknown" }, "a bisect finds the release to blame"),
      ". Only the terminal's repro find also searches your own runs, and every other error that was seen while measuring.",
    );
    return { status: `None of the ${counted(reproData.cases.length, "known case")} matches${unexplained}.`, items: [...items, next] };
  }

  return { NOTHING_READ, readAbout, resultsFor };
})();
