// The stored facts of every package. It mirrors facts.py, package.py and library.py in registry/api/, which say why.
"use strict";
(() => {
  const api = window.reproApi;
  const { order: rising } = window.reproVersions;

  const partition = (text, mark, at = text.indexOf(mark)) => (at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + mark.length)]);
  const headOf = (dotted) => partition(dotted, ".")[0];
  const leafOf = (dotted) => dotted.slice(dotted.lastIndexOf(".") + 1);
  const parentOf = (dotted) => dotted.slice(0, Math.max(dotted.lastIndexOf("."), 0));
  const distinct = (items) => [...new Set(items)];
  const mapped = (map, change) => new Map([...map].map(([key, value]) => [key, change(value, key)]));
  const isLower = (text) => text === text.toLowerCase() && text !== text.toUpperCase();
  const isUpper = (text) => text === text.toUpperCase() && text !== text.toLowerCase();
  const escaped = (text) => text.replace(/\W/g, "\\$&");
  const order = (one, other) => (one < other ? -1 : Number(one > other));
  const span = (versions) => (versions.length === 1 ? versions[0] : `${versions[0]} to ${versions.at(-1)}`);
  const pattern = (name, flags = "") => new RegExp(reproApiIndex.patterns[name][0], reproApiIndex.patterns[name][1] + flags);
  const nicknames = new Map(Object.entries(reproApiIndex.nicknames));
  const unabridged = (module) => nicknames.get(module) ?? module;

  function remembered(work) {
    const known = new Map();
    return (argument) => (known.has(argument) ? known : known.set(argument, work(argument))).get(argument);
  }

  // Equal keys are one object.
  const keyNamed = remembered((id) => new Key(...id.split("\t")));
  const key = (leaf, owner) => keyNamed(`${leaf}\t${owner}`);
  const moduleKey = (module) => key(leafOf(module), `${parentOf(module)}/`);

  class Key {
    constructor(leaf, owner) {
      Object.assign(this, { leaf, owner, isName: !owner.startsWith("!") && !leaf.startsWith("~"), isModule: owner.endsWith("/") });
      this.isMember = this.isName && owner.includes(":");
      this.dotted = `${owner.replace(/\/$/, "").replace(":", ".")}.${leaf}`.replace(/^\./, "");
      this.module = this.isModule ? this.dotted : partition(owner, ":")[0];
    }

    get holder() {
      const [module, classes] = partition(this.owner.replace(/\/$/, ""), ":");
      return classes ? key(leafOf(classes), `${module}:${parentOf(classes)}`.replace(/:$/, "")) : moduleKey(module);
    }

    inner(leaf) {
      return key(leaf, this.isModule ? this.dotted : `${this.owner}${this.owner.includes(":") ? "." : ":"}${this.leaf}`);
    }
  }

  const NO_FACT = { text: "", parameters: null, bases: [], takes: [], old_keywords: [], deprecated: null, dynamic: "", serves: [], flags: [] };
  const decoded = remembered((encoded) => {
    const [kind, rest] = partition(encoded, "{");
    return encoded ? { ...NO_FACT, ...(rest && JSON.parse(`{${rest}`)), kind } : null;
  });
  const byLeaf = remembered((lines) => Map.groupBy(lines, (line) => partition(line, "\t")[0].toLowerCase()));

  class Package {
    constructor({ name, modules, versions, releases, segments, is_unfinished }) {
      Object.assign(this, { name, modules, versions, segments, isUnfinished: is_unfinished });
      this.releases = new Map(releases.map(([version, base, date, yanked, refused]) => [version, { base, date, yanked, refused }]));
      this.named = remembered((leaf) => this.collect(this.blocksFor(leaf), (lines) => byLeaf(lines).get(leaf.toLowerCase()) ?? []));
      this.timeline = remembered((wanted) => this.replay(this.named(wanted.leaf).get(wanted) ?? new Map()));
      this.surface = remembered((version) => new api.Surface((wanted) => this.timeline(wanted).get(version)));
    }

    // For each segment, the piece in which that leaf would be.
    blocksFor(leaf) {
      const blocks = this.segments.map(({ starts }) => starts.findLastIndex((start) => start <= leaf.toLowerCase()));
      return blocks.map((block, number) => block >= 0 && `${this.name}/${number}-${block}`);
    }

    piecesOn(topic) {
      return this.segments.map((_, number) => `${this.name}/${number}-${topic}`);
    }

    collect(names, choose) {
      const found = new Map();
      api.pieces(names.filter(Boolean));
      names.forEach((name, number) => {
        for (const line of name ? choose(api.pieces([name])[0]) : []) {
          const [leaf, owner, place, encoded] = line.split("\t");
          const [version, stored] = [this.segments[number].versions[place], key(leaf, owner)];
          if (version) found.set(stored, (found.get(stored) ?? new Map()).set(version, encoded));
        }
      });
      return found;
    }

    replay(differences) {
      const found = new Map();
      for (const [version, { base }] of differences.size ? this.releases : []) {
        const fact = differences.has(version) ? decoded(differences.get(version)) : found.get(base);
        if (fact) found.set(version, fact);
      }
      return found;
    }

    timelinesOn(topic, wanted) {
      return mapped(this.collect(this.piecesOn(topic), (lines) => lines.filter(wanted)), (differences) => this.replay(differences));
    }

    namedKeys(leaf) {
      return [...this.named(leaf).keys()];
    }

    keys(leaf) {
      const exact = this.namedKeys(leaf).filter((named) => named.leaf === leaf);
      return exact.length ? exact : this.namedKeys(leaf);
    }

    around(version) {
      const later = this.versions.findIndex((read) => rising(read, version) >= 0);
      const place = later < 0 ? this.versions.length : later;
      return this.covers(version) ? [this.versions[place]] : this.versions.slice(Math.max(place - 1, 0), place + 1);
    }

    covers(version) {
      return this.versions.some((read) => rising(read, version) === 0);
    }

    spans(version) {
      const sides = [...this.releases.keys()].map((read) => rising(read, version));
      return sides.some((side) => side <= 0) && sides.some((side) => side >= 0);
    }

    daysBetween(older, newer) {
      const ends = [older, newer ?? this.versions.at(-1)];
      const [first, last] = ends.map((version) => this.releases.get(version).date);
      return first && last ? (Date.parse(last) - Date.parse(first)) / 864e5 : this.versions.indexOf(ends[1]) - this.versions.indexOf(older);
    }

    refusedBetween(older, newer) {
      const refused = [...this.releases].filter(([, release]) => release.refused).map(([version]) => version);
      return refused.filter((version) => rising(older, version) < 0 && rising(version, newer) < 0).sort(rising);
    }
  }

  const packages = reproApiIndex.packages.map((described) => new Package(described));
  const providers = new Map(reproApiIndex.packages.flatMap(({ provides }, place) => provides.map((module) => [module, packages[place]])));
  const providing = (dotted) => providers.get(headOf(dotted).toLowerCase());
  const packageNamed = (name) => packages.find((pkg) => pkg.name === name);

  // Every package, with its piece for that leaf loaded at one go.
  function packagesFor(leaf) {
    api.pieces(packages.flatMap((pkg) => pkg.blocksFor(leaf)).filter(Boolean));
    return packages;
  }

  Object.assign(api, { partition, headOf, leafOf, parentOf, distinct, mapped, isLower, isUpper, escaped, order, span, pattern, unabridged });
  Object.assign(api, { remembered, key, moduleKey, packages, providing, packageNamed, packagesFor });
})();
