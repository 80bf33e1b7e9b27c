// Versions in words: `transformers env`, torch's collect_env, issue templates and prose.
"use strict";
((stated) => {
  const { WELL_KNOWN, ALIASES, PROSE, NO_PACKAGES, LABELLED, MENTION, KEY_WITH_VERSION, LABEL, RELEASE_VALUE } = stated.constants.labels;
  const dots = (version) => version.split(".").length - 1;

  function knownAs(label) {
    const name = window.reproVersions.canonical(label.split(/\s+/).join("-"));
    return ALIASES.get(name) ?? name;
  }

  function takeLabelled(found, text, line, amongVersions) {
    const { name: label, says, version } = LABELLED.full(text)?.groups ?? {};
    if (!label) return false;
    const name = knownAs(label);
    const isSetting = label === label.toUpperCase() && label.includes("_");
    const series = /^v?(\d+\.\d+)(\.x)?$/i.exec(version)?.[1];
    if (name === "python") found.statePython(version.replace(/^v/i, ""));
    else if (NO_PACKAGES.has(name)) found.leaveOut(text, { reason: "not a Python package", line, doubtful: false });
    else if (PROSE.has(name) || !(says || WELL_KNOWN.has(name) || (amongVersions && !isSetting))) return false;
    else if (series && WELL_KNOWN.has(name)) found.leaveOut(text, { reason: "names a series, not one release", line, name, clauses: [`==${series}.*`] });
    else found.pin(name, version, text, line);
    return true;
  }

  // The line numbers of each run of `label: value` that holds several releases.
  function versionBlocks(lines) {
    const runs = [[]];
    lines.forEach((text, i) => (LABEL.match(text) ? runs.at(-1).push(i + 1) : runs.push([])));
    return new Set(runs.filter((run) => run.filter((number) => RELEASE_VALUE.search(lines[number - 1])).length > 1).flat());
  }

  // A sentence may as well speak of a version that works, so what it names is never taken.
  function noteMentions(found, text, line) {
    const isPackage = new Map();
    for (const [, label, joint, version] of text.matchAll(MENTION.every)) {
      const isSure = WELL_KNOWN.has(knownAs(label)) || joint === "==";
      if (isSure || dots(version) > 1) isPackage.set(knownAs(label), isSure);
    }
    const key = knownAs(KEY_WITH_VERSION.match(text)?.[1] ?? "");
    if (WELL_KNOWN.has(key)) isPackage.set(key, true);
    for (const [name, doubtful] of isPackage) {
      if (found.has(name) || NO_PACKAGES.has(name) || PROSE.has(name)) continue;
      found.cannotRead(text, { reason: `mentions ${name} in passing; state it as ${name}==VERSION`, line, name, doubtful });
    }
    if (/^(version\W+)?v?\d+\.\d+\.\d\S*$/i.test(text)) found.cannotRead(text, { reason: "a version of no named package", line, doubtful: false });
  }

  Object.assign(stated, { dots, knownAs, takeLabelled, versionBlocks, noteMentions });
})(window.reproStated);
