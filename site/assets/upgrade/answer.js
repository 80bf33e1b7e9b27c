// Draws the answer of the upgrade view.
"use strict";
window.reproUpgradeAnswer = (() => {
  const { element, sentence, counted, tag, meta, copyable } = window.reproWidgets;
  const { parse, same, isOlder } = window.reproVersions;
  const { packagesOf } = window.reproUpgrade;
  const { row, card, alsoMoves } = window.reproUpgradeCases;
  const GROUPS = [
    { id: "newly_hit", heading: "Starts breaking", count: "newly broken", css: "bug" },
    { id: "unknown_before", heading: "Affected after, unknown before", count: "affected, unknown before", css: "bug", rare: true },
    {
      id: "crashes", heading: "The case's script crashes", count: "crashing", css: "other-error", rare: true,
      note: "It was run on the release that you would move to, and failed with another error than its own. Your code may fail like it.",
    },
    { id: "fixed", heading: "Gets fixed", count: "fixed", css: "pass", brief: true },
    { id: "still_hit", heading: "Stays broken", count: "still broken", css: "other-error" },
    { id: "unknown", heading: "Untested", count: "untested", css: "not-run", brief: true, note: "No result covers the versions that you would have." },
  ];
  const LINES_SHOWN = 50;

  const groupOf = ({ change, unknownBefore, crash }) => (crash ? "crashes" : unknownBefore ? "unknown_before" : change);
  const listed = (items) => new Intl.ListFormat("en-GB").format(items);
  const some = (items, most) => listed(items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items);
  const quoted = (word) => (/^[\w.=+-]+$/.test(word) ? word : `"${word}"`);
  const list = (css, items) => element("ul", { class: css }, items.map((item) => element("li", {}, item)));
  const section = (id, heading, note, content) => content && element("section", { id }, element("h2", {}, heading), note && meta(note), content);
  const rows = (items) => items.length > 0 && list("rows", items.map((item) => element("div", {}, item)));

  function step({ package: name, before, after }, because) {
    const from = before === undefined || before === null ? "new" : before || "unknown";
    const versions = same(before, after) ? `stays at ${before}` : `${from} → ${after}`;
    return [element("b", {}, name), " ", element("span", { class: "version" }, versions), isOlder(after, before) && tag("a downgrade"), because && element("span", { class: "meta" }, ` ${because}`)];
  }

  // Never a plain all-clear where something could not be read or was not measured.
  function headline(answer, count, { pasted, unread, others }) {
    const failing = new Set(answer.pairs.map(({ conflicts: [worst] }) => worst.atImport && worst.isNew && worst.package).filter(Boolean));
    const broken = answer.grids.filter(({ fails, failedBefore, unknownBefore }) => fails && !failedBefore && !unknownBefore);
    const pairs = (isExact) => broken.filter((change) => change.isExact === isExact && !failing.has(change.grid.packages[0])).map(({ grid }) => grid.packages.join(" with "));
    const claims = [
      answer.unmet.length > 0 && "cannot be installed as asked",
      answer.forAnotherPython.length > 0 && `cannot be installed on Python ${answer.python} (${some(answer.forAnotherPython, 2)})`,
      failing.size > 0 && `breaks the import of ${some([...failing], 3)}`,
      pairs(true).length > 0 && `breaks ${some(pairs(true), 2)}`,
      pairs(false).length > 0 && `likely breaks ${some(pairs(false), 2)}`,
      count.newly_hit > 0 && `starts breaking ${counted(count.newly_hit, "known case")}`,
      count.unknown_before > 0 && `hits ${counted(count.unknown_before, "case")} that you may have already`,
    ].filter(Boolean);
    if (claims.length > 0) return { css: "bug", words: `This upgrade ${listed(claims)}.` };
    const unknown = [...answer.before.keys()].filter((name) => answer.before.get(name) === "");
    const lines = unread + pasted.doubts.filter((line) => !unknown.includes(line.package)).length;
    const gaps = [
      unknown.length > 0 && `your version of ${some(unknown, 3)} is not known`,
      lines > 0 && `${counted(lines, "line")} could not be read`,
      answer.moves.length > 0 && answer.unread.length > 0 && `the requirements of ${some(answer.unread.map((pin) => `${pin.package} ${pin.version}`), 2)} were not read`,
    ].filter(Boolean);
    const crashing = answer.conditional.filter(({ crash }) => crash);
    const crashes = [
      count.crashes > 0 && `the script of ${counted(count.crashes, "case")} crashes`,
      crashing.length > 0 && `the script of ${counted(crashing.length, "case")} crashes beside ${some([...new Set(crashing.flatMap(({ onlyIf }) => onlyIf))], 2)}`,
    ].filter(Boolean);
    if (gaps.length > 0) return { css: "other-error", words: `This upgrade could not be checked in full: ${listed(gaps)}.${crashes.length > 0 ? ` ${sentence(listed(crashes))}.` : ""}` };
    if (answer.moves.length === 0) return { css: "not-run", words: "No version changes." };
    const strangers = pasted.strangers.length + others;
    const doubts = [
      answer.install?.chosen.some(({ because, package: name }) => because && ![...answer.forced, ...answer.heldBack].some((move) => move.package === name)) && "other versions go together better",
      ...answer.grids.filter(({ unknownBefore }) => unknownBefore).map(({ grid, isExact }) => `${grid.packages.join(" with ")} ${isExact ? "" : "likely "}fails after it (unknown before)`),
      ...answer.grids.filter(({ newlyUndecided }) => newlyUndecided).map(({ grid }) => `the workload no longer reaches a verdict for ${grid.packages.join(" with ")}`),
      answer.grids.some(({ fails, failedBefore }) => fails && failedBefore) && "a pair still fails",
      ...crashes,
      count.unknown > 0 && `no result covers ${counted(count.unknown, "case")}`,
      answer.conditional.some(({ change }) => change === "newly_hit") && "it hits some beside packages that you did not list",
      answer.moves.every((move) => move.cases === 0) && "no case concerns what it moves",
      strangers > 0 && `nothing is known of ${counted(strangers, "other package")}`,
    ].filter(Boolean);
    if (doubts.length > 0) return { css: "other-error", words: `This upgrade newly hits no known case, but ${listed(doubts)}.` };
    return { css: "pass", words: "This upgrade newly hits no known case." };
  }

  // What the headline does not answer for.
  function limits({ heldBack }, { pasted: { strangers }, others }) {
    const held = heldBack.map(({ package: name, version, newest, because }) => [element("b", {}, name), ` is held at ${version}, not ${newest}, since ${because}.`]);
    const names = strangers.length > 0 ? some(strangers, 4) : `${counted(others, "more package")} of the environment behind this address`;
    return [
      held.length > 0 && element("div", { id: "held" }, meta("The newest releases cannot be installed together, so this is the answer for the nearest that can."), list("steps", held)),
      strangers.length + others > 0 && element("p", { class: "meta", id: "strangers" }, `Nothing is known here of ${names}. ${strangers.length + others > 1 ? "Their" : "Its"} requirements were not checked, and may refuse this upgrade.`),
    ];
  }

  function install(answer, { targets, linkTo }) {
    if (!answer.install) return element("p", { class: "notice", id: "install" }, "No set of versions was found that goes together. Try other targets.");
    const { chosen, newlyHit, unproven } = answer.install;
    if (chosen.length === 0 || answer.moves.length === 0) return null;
    const pins = chosen.filter(({ version }) => version);
    const differs = [...answer.after].some(([name, version]) => !same(version, pins.find((pin) => pin.package === name)?.version ?? answer.before.get(name)));
    const isHeld = (name) => answer.heldBack.some((held) => held.package === name);
    const steps = chosen.filter(({ package: name, because, downgrade }) => (because || downgrade) && !isHeld(name)).map(({ version, requirement, because, downgrade, ...move }) => {
      const after = version ?? requirement.replace(/^[\w-]+==(?=[^,*]+$)/, "");
      return [
        step({ ...move, after }),
        !parse(after) && downgrade && tag("a downgrade"),
        because && element("span", { class: "meta" }, ` ${targets.has(move.package) ? `not ${answer.after.get(move.package)}, since` : "since"} ${because}`),
      ];
    });
    const yanked = pins.filter((pin) => pin.yanked).map((pin) => element("p", {}, element("b", {}, `${pin.package} ${pin.version} is yanked from the index.`), " Its authors withdrew it, so prefer another release."));
    const hits = newlyHit.length > 0 ? `These newly hit ${counted(newlyHit.length, "known case")}.` : "These newly hit no known case.";
    const avoids = answer.findings.some(({ change, entry }) => change === "newly_hit" && !newlyHit.includes(entry));
    const link = [(differs || avoids) && " The rest of this page is about what you asked.", differs && [" ", element("a", { href: linkTo(pins) }, "Check this set instead"), "."]];
    const command = copyable(`pip install ${chosen.map(({ requirement }) => quoted(requirement)).join(" ")}`, "the versions to install");
    return element("section", { class: "card", id: "install" }, element("h2", {}, "Versions to install"), command, yanked, steps.length > 0 && list("steps", steps), meta(hits, unproven.length > 0 && ` Not known to work together: ${listed(unproven)}.`, link));
  }

  // For each package that was asked to move to a release that hits a case, where else it could go.
  function nearest(answer, { targets, linkTo }) {
    const release = (name, { version, untested, downgrade }) => {
      const pins = [...targets.keys()].map((target) => ({ package: target, version: target === name ? version : answer.after.get(target) }));
      const objection = answer.objectionTo([name, version]);
      const moved = !objection && alsoMoves(answer.movedWith([name, version]));
      const notes = [downgrade && " That is a downgrade.", untested > 0 && ` ${sentence(counted(untested, "case"))} untested there.`, objection && ` But ${objection}.`, moved && ` ${moved}`];
      return [element("a", { href: linkTo(pins) }, version), ".", notes];
    };
    const items = answer.moves.filter((move) => targets.has(move.package)).map(({ package: name, yanked, hitsNone, hitsNothingNew }) => {
      const hits = answer.findings.filter(({ entry, after }) => after.hit && entry.package === name);
      const isNew = hits.some(({ change }) => change === "newly_hit") && hitsNothingNew && hitsNothingNew.version !== hitsNone?.version;
      return [
        yanked && !answer.install?.chosen.some((pin) => pin.package === name && pin.yanked) && `${name} ${answer.after.get(name)} is yanked from the index. `,
        hits.length > 0 && (hitsNone ? [`The nearest ${name} that hits none of the known cases is `, release(name, hitsNone)] : `No ${name} release is known to be clear of every case.`),
        isNew && [" The nearest that breaks nothing new is ", release(name, hitsNothingNew)],
      ];
    });
    const lines = items.filter((item) => item.some(Boolean)).map((item) => element("p", {}, item));
    const content = lines.length > 2 ? element("details", {}, element("summary", {}, "The nearest releases that hit fewer cases"), lines) : lines;
    return lines.length > 0 && element("div", { class: "notice", id: "nearest" }, content);
  }

  function unreadLines({ pasted: { doubts, leftOut }, unread }) {
    const line = ({ line: number, text, reason }) => [number && `Line ${number}: `, element("code", {}, text), element("span", { class: "meta" }, ` ${reason}`)];
    const lines = (all) => list("steps", [...all.slice(0, LINES_SHOWN).map(line), ...(all.length > LINES_SHOWN ? [`${all.length - LINES_SHOWN} more`] : [])]);
    const others = leftOut.filter((entry) => (entry.doubtful || entry.unread) && !doubts.includes(entry));
    const folded = (summary, all, open) => element("details", open ? { open: "" } : {}, element("summary", {}, summary), lines(all));
    const parts = [
      unread > 0 && element("p", {}, `${sentence(counted(unread, "line"))} of the environment behind this address could not be read.`),
      doubts.length > 0 && folded(element("b", {}, `No version could be read from ${counted(doubts.length, "line")} that may matter`), doubts, doubts.length < 5),
      others.length > 0 && folded(`${sentence(counted(others.length, doubts.length > 0 ? "more line" : "line"))} left out, which the answer does not depend on`, others),
    ].filter(Boolean);
    return parts.length > 0 && element("div", { class: "notice", id: "unread" }, parts);
  }

  // Upgrades first.
  function either(nearest, before) {
    const ways = [...nearest].map(([name, version]) => ({ words: `${name} ${version}`, isDowngrade: isOlder(version, before.get(name)) }));
    return ways.sort((one, other) => one.isDowngrade - other.isDowngrade).map(({ words, isDowngrade }) => words + (isDowngrade ? " (a downgrade)" : "")).join(" or ");
  }

  function pastOf({ old, fails, failedBefore, unknownBefore }) {
    if (unknownBefore) return old?.works ? "; the old pair likely worked" : "; the old pair may have failed too";
    if (!failedBefore) return "";
    const likely = old.isExact ? "" : "likely ";
    return fails ? `, as the old pair ${likely}did` : `, where the old pair ${likely}failed`;
  }

  function gridPair(change, { before }) {
    const { grid, stated, pair, pairs, cell, fails, works, isExact, nearest: working } = change;
    const href = `${grid.page}?${new URLSearchParams(grid.packages.map((name, side) => [name, pair[side]]))}`;
    const name = element("a", { href }, grid.packages.map((member, side) => `${member} ${stated[side]}`).join(" with "));
    const knowledgeAt = (releases) => window.reproPairs.cellAt(grid, releases).knowledge.replace(/^read$/, "read from the releases");
    const basis = element("span", { class: "meta" }, ` (${pairs.map((releases) => knowledgeAt(releases) + (isExact ? "" : ` at ${releases.join(" with ")}`)).join(", and ")})`);
    const error = element("pre", { class: "message" }, cell.error);
    if (!fails && !works) return [element("p", {}, name, basis), error, meta(`The job: ${grid.title}.`)];
    return [
      element("p", {}, name, ` ${isExact ? "" : "likely "}${fails ? "fails" : "works"}${pastOf(change)}`, basis),
      fails && [error, meta(`The job: ${grid.title}. Nearest that works: ${either(working, before) || "none in the grid"}.`)],
    ];
  }

  function conflict({ pair, conflicts, nearest: fitting }, { before }) {
    const [{ package: name, needs, module, count, atImport, isNew }] = conflicts;
    const names = [element("code", {}, conflicts[0].name), conflicts.length > 1 && ` and ${counted(conflicts.length - 1, "more name")}`];
    const effect = atImport ? `Importing ${name} fails${isNew ? "" : ", as it did before"}.` : `${module}${count > 1 ? ` and ${count - 1} more fail` : " fails"} to import.`;
    return [
      element("p", {}, `${name} ${pair.get(name)} imports `, names, `, which ${needs} ${pair.get(needs)} lacks.`),
      meta(`${effect} Nearest that fits: ${either(fitting, before) || "none among the releases that were read"}.`),
    ];
  }

  function environment(answer, { linkWith }) {
    const forced = (move) => step({ ...move, after: move.after ?? "another release" }, `since ${move.because}`);
    const conflicts = (atImport) => rows(answer.pairs.filter(({ conflicts: [worst] }) => worst.atImport === atImport).map((pair) => conflict(pair, answer)));
    const inGrids = (key) => rows(answer.grids.filter((change) => change[key]).map((change) => gridPair(change, answer)));
    const unlisted = [
      "You did not list these, so they are assumed to be at the newest release that fits now, and their cases are not counted. ",
      element("a", { href: linkWith(answer.unlisted) }, "Count them too"),
      ".",
    ];
    return {
      first: [
        section("unmet", "Cannot be installed together", null, rows(answer.unmet.map(({ text }) => text))),
        section("conflicts", "Conflicts", "Read from the releases, not run.", conflicts(true)),
        section("failing", "Pairs that do not work together", null, inGrids("fails")),
        section("undecided", "Pairs for which the workload cannot tell", "It passed with your old versions.", inGrids("newlyUndecided")),
        section("forced", "Also has to move", "To the newest release that fits, or to the one that was built for your target. The versions to install may differ, to avoid a case.", rows(answer.forced.map(forced))),
        section("unlisted", "Moves along with it", unlisted, rows(answer.unlisted.map(forced))),
      ],
      last: [
        section("partial", "Conflicts in modules that load only when they are used", "Read from the releases, not run.", conflicts(false)),
        section("working", "Pairs that work together", null, inGrids("works")),
      ],
    };
  }

  function basis(answer, { targets, pasted, device }) {
    const days = answer.consulted.map((entry) => entry.last_measured?.slice(0, 10)).filter(Boolean).sort();
    const when = days.length ? `, last measured ${[...new Set([days[0], days.at(-1)])].join(" to ")}` : "";
    const unheard = answer.moves.filter((move) => move.cases === 0).map((move) => move.package);
    const lines = [
      ...answer.remarks,
      unheard.length > 0 && `No case concerns ${listed(unheard)}.`,
      ...answer.unread.map(({ package: name, version, standIn }) => `The requirements and imports of ${name} ${version} were not read.${standIn ? ` Those of ${standIn} stand in for its requirements.` : ""}`),
      answer.unchecked.length > 0 && `The requirements of ${some(answer.unchecked, 4)} are not known, and were not checked.`,
      pasted.count > 0 && !pasted.python && "No Python version is stated, so releases for any Python may be advised.",
      `${sentence(counted(answer.consulted.length, "case"))} consulted${when}. Each release was measured beside the packages of its own time, which may differ from yours.`,
      "No known case does not mean safe. To see which of your own lines break, or to gate a pull request:",
    ];
    const asked = [...targets.keys()].map((name) => quoted(`${name}==${answer.after.get(name)}`));
    const command = `repro check --to ${asked.join(" ")}${device === "cuda" ? " --device cuda" : ""} --code .`;
    return section("basis", "What this rests on", lines.filter(Boolean).join(" "), [asked.length > 0 && copyable(command, "the command")]);
  }

  // `asked` is { pasted, unread, others, targets, device }, with `linkTo` and `linkWith` for the addresses of related questions.
  function draw(answer, asked) {
    const groups = GROUPS.map((group) => ({ ...group, findings: answer.findings.filter((finding) => groupOf(finding) === group.id) }));
    const { css, words } = headline(answer, Object.fromEntries(groups.map(({ id, findings }) => [id, findings.length])), asked);
    const tally = groups.filter(({ rare, findings }) => !rare || findings.length > 0).map(({ id, count, css: look, findings: { length } }) =>
      element("li", { class: length ? look : "none" }, element(length ? "a" : "span", length ? { href: `#${id}` } : {}, element("b", {}, String(length)), ` ${count}`)),
    );
    const sections = groups.map(({ id, heading, note, brief, findings }) => {
      const isTouched = ({ entry }) => !brief && packagesOf(entry).some(answer.isMoved);
      const [cards, others] = [findings.filter(isTouched), findings.filter((finding) => !isTouched(finding))];
      const content = [
        cards.length > 0 && element("ul", { class: "findings" }, cards.map((finding) => card(finding, answer))),
        others.length > 0 && element("ul", { class: "rows" }, others.map((finding) => row(finding, answer))),
      ];
      return section(id, heading, note, findings.length > 0 && content);
    });
    const conditional = answer.conditional.map((finding) => card(finding, answer, GROUPS.find(({ id }) => id === groupOf(finding)).heading));
    const unlisted = asked.pasted.count > 0 ? "These concern you only if you have a package that is not in what you pasted." : "Paste your environment to see whether these concern you.";
    const moves = [...asked.targets.keys()].map((name) => step({ package: name, before: answer.before.get(name), after: answer.after.get(name) }));
    const { first, last } = environment(answer, asked);
    const parts = [
      element("div", { class: `outcome ${css}` }, element("h2", { id: "headline" }, words), moves.length > 0 && list("asked", moves), limits(answer, asked)),
      unreadLines(asked),
      element("ul", { class: "tally" }, tally),
      install(answer, asked),
      nearest(answer, asked),
      first,
      sections.slice(0, -1),
      section("conditional", "Depends on your other packages", unlisted, conditional.length > 0 && element("ul", { class: "findings" }, conditional)),
      last,
      sections.at(-1),
      basis(answer, asked),
    ];
    return { words, node: element("div", {}, parts) };
  }

  return { draw };
})();
