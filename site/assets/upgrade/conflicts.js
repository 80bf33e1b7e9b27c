// Pairs of releases of which one imports a name that the other lacks. registry/breakage/conflicts.py does the same.
"use strict";
window.reproConflicts = (() => {
  const { isOlder } = window.reproVersions;
  const { packageOf, readAt, readAs } = window.reproUpgradeData;

  // Those of the versions that were read, as they are spelt there.
  const asRead = (versions) => new Map([...versions].map(([name, version]) => [name, readAs(name, version)]).filter(([, version]) => version));

  return class ConflictFinder {
    constructor(before, requirements) {
      this.before = asRead(before);
      this.requirements = requirements;
    }

    // In pairs of which one moves: the new conflicts, and the old ones that fail at import. The worst come first.
    byPair(stated) {
      const versions = asRead(stated);
      const names = [...versions.keys()].sort();
      const pairs = names.flatMap((name) => names.map((needs) => new Map([name, needs].map((member) => [member, versions.get(member)]))));
      const moving = pairs.filter((pair) => pair.size === 2 && [...pair].some(([name, version]) => this.before.get(name) !== version));
      const rank = ({ isNew, atImport }) => (isNew && atImport ? 0 : atImport ? 1 : 2);
      const found = moving.map((pair) => ({ pair, conflicts: this.#ofPair(pair, this.before).sort((one, other) => rank(one) - rank(other)) }));
      return found.filter(({ conflicts }) => conflicts.length > 0);
    }

    // For each of the two, the nearest release with which the worst conflict is gone and nothing else breaks.
    nearestFitting({ pair, conflicts: [worst] }, works) {
      const nearest = [...pair].map(([name, version]) => {
        const releases = this.requirements.installable(name);
        const candidates = [...releases.filter((release) => isOlder(version, release)), ...releases.filter((release) => isOlder(release, version)).reverse()];
        const fits = (other) =>
          this.requirements.unmet(other).length === 0 && !this.#ofPair(other, new Map()).some((left) => left.atImport || left.name === worst.name) && works(other);
        return [name, candidates.find((release) => fits(new Map(pair).set(name, release)))];
      });
      return new Map(nearest.filter(([, version]) => version));
    }

    #ofPair(pair, was) {
      const [[name, version], [needs, needed]] = pair;
      const imports = packageOf(name).imports.get(needs);
      if (!imports || this.requirements.unmet(pair).length > 0) return [];
      const [now, before] = [readAt(needs, needed), readAt(needs, was.get(needs))];
      return imports.flatMap(({ name: dotted, lacking, uses }) => {
        const lacks = (position) => lacking.some(([first, last]) => first <= position && position <= last);
        const [[modules, module, count, atImport] = [], [oldModules, , , wasAtImport] = []] = [uses.get(version), uses.get(was.get(name))];
        if (!module || !lacks(now) || (now === before && modules === oldModules)) return [];
        const isOld = oldModules !== undefined && lacks(before) && (!atImport || wasAtImport);
        return atImport || !isOld ? [{ package: name, needs, name: dotted, module, count, atImport, isNew: !isOld }] : [];
      });
    }
  };
})();
