// Draws one case of the upgrade view: where the old and the new versions stand with it, and what to do.
"use strict";
window.reproUpgradeCases = (() => {
  const { element, tag, meta, conditionTags, copyable } = window.reproWidgets;
  const { parse, isOlder, meets } = window.reproVersions;
  const { packageOf, needsAnotherPython, installable } = window.reproUpgradeData;
  const { looks } = window.reproUpgradeIndex;
  const TRIALS = { pass: "measured to work on", bug: "does not help on", "other-error": "fails another way on" };

  const alsoMoves = (names) => names.length > 0 && `It also moves ${names.join(", ")}.`;
  const swatch = (state) => element("span", { class: `swatch ${looks[state].css}`, "aria-hidden": true }, looks[state].symbol);

  function chip({ entry, device }, standing) {
    if (standing.exempt) return element("span", { class: "chip not-run" }, standing.version === undefined ? "not installed" : "does not apply");
    const look = looks[standing.state];
    const content = [
      element("span", { class: "symbol", "aria-hidden": true }, look.symbol),
      element("span", { class: "version" }, standing.version || "unknown version"),
      standing.version && ` ${standing.state === "other-error" ? "crashes" : look.words}`,
    ];
    const attributes = { class: `chip ${look.css}` };
    if (!standing.listed) return element("span", attributes, content);
    return element("a", { ...attributes, href: `${entry.evidence[device]}#${encodeURIComponent(standing.version)}` }, content);
  }

  function remarks({ entry, device, unknownBefore, after, crash }, answer) {
    return [
      answer.forcedHits.includes(entry.id) && "It comes with a move that your upgrade forces.",
      unknownBefore && "It is not known whether it affects you already.",
      after.undecided.length > 0 && `It applies only with ${after.undecided.join(", ")}, and your version of that is not known.`,
      entry.flaky[device]?.includes(after.version) && `Runs disagree on ${after.version}.`,
      crash?.isOld && "It crashed in the same way before.",
    ].filter(Boolean).map((remark) => meta(remark));
  }

  function workaround({ entry, device, after }, { label, code, requirement, workaround: name }) {
    const outcome = entry.trials[name]?.[device]?.[after.version];
    const where = element("span", { class: "meta" }, ` ${TRIALS[outcome] ?? "not measured on"} ${after.version}`);
    return [swatch(outcome ?? "not-run"), element("div", {}, element("p", {}, label, where), (code || requirement) && copyable(code || requirement, "the change"))];
  }

  // The remedy without the releases that fail beside the user's other versions. Null if none is left.
  function narrowedTo(remedy, { narrowed, python }) {
    const words = remedy.requirement.split(" ").map(narrowed);
    if (words.includes(null) || words.join(" ") === remedy.requirement) return words.includes(null) ? null : remedy;
    const own = words.map(window.reproVersions.requirement).find(({ name }) => name === remedy.package);
    const admits = (version) => meets(parse(version), own);
    const requirement = words.join(" ");
    if (!remedy.version || admits(remedy.version)) return { ...remedy, requirement };
    const { releases, read, inGrids } = packageOf(remedy.package);
    const version = [releases, read, inGrids].map((list) => installable(list, python).findLast(admits)).find(Boolean);
    return version && { ...remedy, requirement, version, measured: false, basis: ["It leaves out the releases that cannot be installed or fail beside your other versions."] };
  }

  // Whether a move is an upgrade or a downgrade depends on the user's own version. Null if it is of no use to them.
  function move({ entry, device }, remedy, { before, after, python, objectionTo, movedWith }) {
    const { kind, package: name, version, requirement } = remedy;
    const isMade = kind === "upgrade-other" && version && after.get(name) && !isOlder(after.get(name), version);
    if (isMade || (name === entry.package && device !== entry.device) || (version && needsAnotherPython(name, version, python))) return null;
    const isDowngrade = before.get(name) ? isOlder(version, before.get(name)) : kind === "downgrade";
    const goesOn = version && after.get(name) ? isOlder(after.get(name), version) : kind !== "downgrade";
    const label = isDowngrade ? `Downgrade ${name}` : !goesOn ? `Hold ${name} back` : kind === "upgrade-other" ? `Upgrade ${name} too` : `Upgrade ${name} further`;
    const objection = version && objectionTo([name, version]);
    const notes = [
      isDowngrade && before.get(name) && `That is a downgrade from your ${before.get(name)}.`,
      objection ? `That would avoid it, but ${objection}.` : remedy.basis[0],
      version && !objection && alsoMoves(movedWith([name, version])),
    ];
    const words = element("p", {}, element("b", {}, `${label}.`), element("span", { class: "meta" }, ` ${notes.filter(Boolean).join(" ")}`));
    return [swatch(remedy.measured && !objection ? "pass" : "not-run"), element("div", {}, words, !objection && copyable(requirement, "the pin"))];
  }

  function remedies(finding, answer) {
    const { headline, upgrade_helps, remedies: all } = finding.entry.advice;
    const isTooOld = ({ kind }) => kind === "upgrade-other";
    const useful = [...all.filter(isTooOld), ...all.filter((remedy) => !isTooOld(remedy))].map((remedy) => (remedy.package ? narrowedTo(remedy, answer) : remedy));
    const drawn = useful.filter(Boolean).map((remedy) => (remedy.package ? move(finding, remedy, answer) : workaround(finding, remedy))).filter(Boolean);
    return [
      !upgrade_helps && headline && element("p", {}, element("b", {}, `${headline}.`)),
      drawn.length > 0 && element("ul", { class: "ways", "aria-label": "What to do" }, drawn.map((parts) => element("li", {}, parts))),
    ];
  }

  function title({ entry, device }) {
    return [element("a", { href: entry.page }, entry.title), conditionTags(entry), device === "cuda" && tag("GPU")];
  }

  function shift(finding) {
    const { entry, before, after } = finding;
    const unmoved = before.version === after.version && before.exempt === after.exempt;
    return element("p", { class: "shift" }, `${entry.package} `, !unmoved && [chip(finding, before), " to "], chip(finding, after));
  }

  const row = (finding, answer) => element("li", { "data-case": finding.entry.id }, element("div", {}, title(finding), remarks(finding, answer)), shift(finding));

  function card(finding, answer, eyebrow) {
    const { entry, after, crash } = finding;
    const parts = [
      eyebrow && element("p", { class: "eyebrow" }, eyebrow),
      element("h3", {}, title(finding)),
      shift(finding),
      crash ? element("pre", { class: "message" }, crash.error) : meta(`${entry.kind}; ${entry.verdict}${entry.device === "cuda" ? " (on GPU)" : ""}.`),
      remarks(finding, answer),
      after.hit && remedies(finding, answer),
    ];
    return element("li", { "data-case": entry.id, class: "card" }, element("div", {}, parts));
  }

  return { row, card, alsoMoves };
})();
