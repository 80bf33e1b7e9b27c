// What is being asked in the upgrade view: how it stands in the address, and what it means beside a pasted environment.
// A question is { rows: [{ name, from, to }], all, device, text, unread, others }. Whatever was not chosen is empty.
// `unread` and `others` count the lines and the unknown packages that its address leaves out.
"use strict";
window.reproQuestion = (() => {
  const { parse, same, isOlder, isPrerelease, canonical } = window.reproVersions;
  const { LATEST, choicesOf, newest, stepBack } = window.reproPicker;
  const { relevant, required } = window.reproUpgradeIndex;
  const NOTHING_PASTED = { versions: new Map(), python: null, doubts: [], leftOut: [], strangers: [], count: 0 };

  function fromAddress(search) {
    const asked = new URLSearchParams(search);
    const [names, froms, tos] = ["package", "from", "to"].map((key) => asked.getAll(key).map((value) => value.trim()));
    const rows = Array.from({ length: Math.max(names.length, 1) }, (_, i) => ({ name: names[i] ?? "", from: froms[i] ?? "", to: tos[i] ?? "" }));
    const text = (asked.get("env") ?? "").replaceAll(",", "\n");
    const countOf = (key) => Math.max(Number.parseInt(asked.get(key), 10) || 0, 0);
    return { rows, text, all: asked.has("all"), device: asked.get("device") === "cuda" ? "cuda" : "cpu", unread: countOf("unread"), others: countOf("others") };
  }

  // Of the environment, only the versions of public packages that the answer can depend on go into it.
  function addressOf({ rows, all, device, unread, others = 0 }, { versions, python, doubts, strangers, refusal }) {
    const pins = [...(python && versions.size > 0 ? [["python", python]] : []), ...versions].map(([name, version]) => (version ? `${name}==${version}` : name));
    const lost = unread + doubts.filter((line) => !versions.has(line.package)).length + Boolean(refusal);
    const targets = all ? [["all", LATEST]] : rows.flatMap(({ name, from, to }) => [["package", name], ["from", from], ["to", to]]);
    const rest = [["device", device === "cuda" && device], ["env", pins.join()], ["unread", lost], ["others", others + strangers.length]].filter(([, value]) => value);
    return `?${new URLSearchParams([...targets, ...rest])}`.replaceAll("%2C", ",").replaceAll("%3D", "=");
  }

  // `doubts` are the lines that may hide a version which the answer depends on, and `strangers` the packages of which nothing is known.
  async function readPasted(text) {
    if (!text.trim()) return NOTHING_PASTED;
    await window.reproWidgets.loadScript("assets/stated/read.js");
    try {
      const { packages, python, leftOut } = await window.reproStated.read(text);
      const uncertain = leftOut.filter((line) => line.doubtful);
      const unknown = uncertain.filter((line) => relevant.includes(line.package)).map((line) => [line.package, ""]);
      const versions = new Map([...unknown, ...[...packages].filter(([name]) => relevant.includes(name) || required.includes(name))]);
      const doubts = uncertain.filter((line) => !line.package || versions.get(line.package) === "" || line.unread === "reference");
      const strangers = [...new Set([...packages.keys(), ...uncertain.map((line) => line.package)])].filter((name) => name && !versions.has(name));
      return { versions, python, doubts, leftOut, strangers, count: packages.size };
    } catch (error) {
      if (error instanceof window.reproStated.Unreadable) return { ...NOTHING_PASTED, refusal: error.message };
      throw error;
    }
  }

  const spelt = ({ versions }, version) => versions.find((known) => same(known, version));

  function noSuchRelease({ name, versions }, version) {
    if (versions.length === 0) return `No release of ${name} has been measured yet.`;
    if (!parse(version)) return `“${version}” is not a version. Pick a release of ${name}.`;
    const near = [versions.findLast((known) => isOlder(known, version)), versions.find((known) => isOlder(version, known))];
    if (near.every(Boolean)) return `${name} has no release ${version} that is known here. The nearest are ${near.join(" and ")}.`;
    return `${name} has no release ${version} that is known here. The ${near[0] ? `newest is ${near[0]}` : `oldest is ${near[1]}`}.`;
  }

  // A development build, or a release from before the oldest known one, may well be installed.
  const couldBeInstalled = (choices, version) =>
    parse(version) && (spelt(choices, version) || isPrerelease(parse(version)) || isOlder(version, choices.versions[0]));

  // A row with nothing left open. Its `old` is undefined where the package is not installed.
  function settled(row, pasted) {
    const first = window.reproReleases.find(({ name }) => pasted.versions.has(name)) ?? window.reproReleases[0];
    const choices = row.name ? choicesOf(canonical(row.name)) : first;
    if (!choices) return { ...row, refusal: `No case is about ${row.name}, and none of its releases was read, so nothing is known of it.` };
    const { name } = choices;
    const to = /^(latest|newest|)$/i.test(row.to) ? LATEST : (spelt(choices, row.to) ?? row.to);
    const isMissing = to === LATEST ? !newest(choices) : !spelt(choices, to);
    const stated = row.from || (pasted.versions.size + pasted.count > 0 ? pasted.versions.get(name) : stepBack(choices, to));
    const isMadeUp = row.from && !same(row.from, pasted.versions.get(name)) && !couldBeInstalled(choices, row.from);
    const refusal = isMissing ? noSuchRelease(choices, to) : isMadeUp && noSuchRelease(choices, row.from);
    return { name, from: row.from, to, old: stated && (spelt(choices, stated) ?? stated), refusal };
  }

  // What to check, or why nothing can be.
  function meaning({ rows: asked, all }, pasted) {
    const rows = asked.map((row) => settled(row, pasted));
    const isBehind = ([name, version]) => choicesOf(name)?.versions.length > 0 && (!version || isOlder(version, newest(choicesOf(name))));
    const used = all ? [] : rows;
    const before = new Map([...pasted.versions, ...used.filter(({ old }) => old !== undefined).map(({ name, old }) => [name, old])]);
    const targets = new Map(all ? [...before].filter(isBehind).map(([name]) => [name, LATEST]) : rows.map(({ name, to }) => [name, to]));
    const twice = used.find((row, i) => used.findIndex(({ name }) => name === row.name) < i);
    const refusals = [
      pasted.refusal && `Your environment could not be read, so nothing was checked. ${pasted.refusal}`,
      ...used.map((row) => row.refusal),
      twice && `${twice.name} is chosen twice. Keep one of its rows.`,
      all && ![...before.keys()].some(choicesOf) && (pasted === NOTHING_PASTED ? "Paste your environment, to move all of it to the newest releases." : "Nothing is known here of any package in your environment."),
    ];
    return { rows, before, targets, refusal: refusals.find(Boolean) };
  }

  return { fromAddress, addressOf, readPasted, meaning };
})();
