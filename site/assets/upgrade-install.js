// One set of versions to install, as near to what was asked as goes together.
// registry/checking/installable.py and objections.py do the same, and say why.
"use strict";
window.reproInstall = (() => {
  const { parse, same, isOlder, meets } = window.reproVersions;
  const { packageOf, isUnread, needsAnotherPython, installable } = window.reproUpgradeData;
  const { packagesOf } = window.reproUpgrade;
  const { standIn, releasesFor, standing } = window.reproPairs;
  const together = (pair) => [...pair].map((pin) => pin.join(" ")).join(" with ");
  const MOST_TRIES = 20000;
  const LEEWAYS = [{ isChoosy: true }, {}, { downgrades: true }, { isChoosy: true, givesWay: true }, { downgrades: true, givesWay: true }];

  function sortedBy(items, keysOf) {
    const keyed = items.map((item) => [keysOf(item), item]);
    return keyed.sort(([one], [other]) => one.map((key, i) => (key > other[i]) - (key < other[i])).find(Boolean) ?? 0).map(([, item]) => item);
  }

  return class SetChooser {
    #objections = new Map();

    // `after` includes the forced moves.
    // `asked` are the packages with a target, and `exact` those whose target names its version.
    constructor({ before, after, asked, exact, python, questions, grids, requirements, finder }) {
      Object.assign(this, { before, after, asked, exact, python, grids, requirements, finder });
      this.questions = questions.filter((each) => each.onlyIf.length === 0 && !each.standing(before).hit);
    }

    // Null if no set was found.
    choose() {
      const { asked, exact } = this;
      const movable = [...this.after].filter(([name, version]) => parse(version) && (asked.has(name) || this.#releases(name).length > 0));
      const names = sortedBy(movable.map(([name]) => name), (name) => [!exact.has(name), !asked.has(name), -this.#neededBy(name).size, name]);
      for (const { isChoosy = false, downgrades, givesWay } of LEEWAYS) {
        const candidates = (name) => (asked.has(name) ? this.#towards(name, givesWay || !exact.has(name)) : this.#away(name, downgrades, exact));
        const versions = this.#firstSet(names, names.map(candidates), isChoosy);
        if (!versions) continue;
        const chosen = [...names].sort().map((name) => this.#chosen(name, versions, isChoosy));
        const whole = new Map([...this.after, ...versions]);
        const newlyHit = this.questions.filter((each) => each.standing(whole).hit).map(({ entry }) => entry);
        const isMoved = (name) => !same(this.before.get(name), whole.get(name));
        const moving = this.grids.filter(({ packages }) => packages.some(isMoved) && packages.every((name) => whole.has(name)));
        const unproven = moving.filter((grid) => !standing(grid, whole)?.works).map(({ packages }) => packages.join(" with "));
        return { chosen: [...chosen.filter(Boolean), ...this.#ranges(whole, versions)], newlyHit, unproven };
      }
      return null;
    }

    // What speaks against two releases together, each as [name, version].
    objection(one, other, isChoosy) {
      const key = `${one} ${other} ${isChoosy}`;
      if (!this.#objections.has(key)) {
        const pair = new Map(sortedBy([one, other], ([name]) => [name]));
        const isOld = [...pair].every(([name, version]) => same(this.before.get(name), version));
        this.#objections.set(key, isOld ? null : (this.#failure(pair) ?? (isChoosy ? this.#doubt(pair) : null)));
      }
      return this.#objections.get(key);
    }

    #failure(pair) {
      const [unmet] = this.requirements.unmet(pair);
      if (unmet) return unmet.text;
      const found = this.finder.byPair(pair).flatMap(({ conflicts }) => conflicts).find(({ atImport }) => atImport);
      if (found) return `${found.package} ${pair.get(found.package)} cannot be imported beside ${found.needs} ${pair.get(found.needs)}`;
      const failing = this.grids.map((grid) => standing(grid, pair)).find((each) => each?.fails);
      return failing ? `${together(pair)} ${failing.isExact ? "fails" : "likely fails"}` : null;
    }

    #doubt(pair) {
      const isOfPair = ({ entry }) => entry.advice.upgrade_helps && new Set(packagesOf(entry)).size === 2 && packagesOf(entry).every((name) => pair.has(name));
      const found = this.questions.find((each) => isOfPair(each) && each.mayHit(this.before, new Map([...this.after, ...pair])));
      if (found) return `${together(pair)} is not clear of ${found.entry.id}`;
      const isGiven = (name) => pair.get(name) === this.before.get(name) || (this.asked.has(name) && pair.get(name) === this.after.get(name));
      const covers = (grid) => grid.packages.every((name, side) => pair.has(name) && (!isGiven(name) || standIn(grid, side, pair.get(name))));
      const isOutside = ![...pair.keys()].every(isGiven) && this.grids.some((grid) => covers(grid) && !standing(grid, pair)?.works);
      return isOutside ? `${together(pair)} is not known to work` : null;
    }

    // Newest first.
    #releases(name) {
      const { read, releases, inGrids } = packageOf(name);
      return installable([read, releases].find((each) => each.length > 0) ?? inGrids, this.python).reverse();
    }

    #neededBy(name) {
      const found = new Set([name]);
      for (const other of found) for (const needs of this.requirements.of(other, this.after.get(other)).keys()) if (this.after.has(needs)) found.add(needs);
      return found;
    }

    // From the target back to the version in use.
    #towards(name, givesWay) {
      const [old, now, releases] = [this.before.get(name), this.after.get(name), this.#releases(name)];
      const first = needsAnotherPython(name, now, this.python) || (isUnread(name, now) && !this.exact.has(name)) ? [] : [now];
      if (!givesWay) return first;
      const between = isOlder(now, old)
        ? releases.filter((each) => isOlder(now, each) && isOlder(each, old)).reverse()
        : releases.filter((each) => isOlder(each, now) && !isOlder(each, old));
      // Giving way is no cure for a failing pair if it only leads to where the grid ends.
      const failing = this.grids.filter((grid) => grid.packages.includes(name) && standing(grid, this.after)?.fails);
      const isCovered = (version) => failing.every((grid) => releasesFor(grid, grid.packages.indexOf(name), version).length > 0);
      return [...first, ...[...between, ...(parse(old) ? [old] : [])].filter(isCovered)];
    }

    // From the version in use.
    #away(name, downgrades, exact) {
      const [old, releases] = [this.before.get(name), this.#releases(name)];
      const goesBack = (each) => isOlder(this.after.get(each), this.before.get(each));
      const older = goesBack(name) || (downgrades && [...exact].some(goesBack)) ? releases.filter((each) => isOlder(each, old)) : [];
      const hits = (version) => [this.#hits(name, version)];
      return [old, ...sortedBy(releases.filter((each) => isOlder(old, each)), hits), ...sortedBy(older, hits)];
    }

    #hits(name, version) {
      const versions = new Map(this.after).set(name, version);
      return this.questions.filter((each) => each.entry.package === name && each.mayHit(this.before, versions)).length;
    }

    // Backtracks, straight to the last package that had a part in a dead end.
    #firstSet(names, candidates, isChoosy) {
      let tries = 0;
      const extend = (chosen) => {
        if (chosen.length === names.length) return new Map(chosen);
        const [name, blamed] = [names[chosen.length], new Set()];
        for (const version of candidates[chosen.length]) {
          if (++tries > MOST_TRIES) break;
          const objecting = chosen.find((pin) => this.objection(pin, [name, version], isChoosy));
          const found = objecting ? new Set([objecting[0], name]) : extend([...chosen, [name, version]]);
          if (found instanceof Map || !found.delete(name)) return found;
          for (const each of found) blamed.add(each);
        }
        return blamed;
      };
      const found = extend([]);
      return found instanceof Map ? found : null;
    }

    #chosen(name, versions, isChoosy) {
      const objection = (each) => [...versions].filter(([other]) => other !== name).map((pin) => this.objection(pin, [name, each], isChoosy)).find(Boolean);
      const [before = null, version] = [this.before.get(name), versions.get(name)];
      const wanted = this.asked.has(name) ? this.after.get(name) : before;
      const alone = isUnread(name, wanted) ? "was not read" : `needs another Python than ${this.python}`;
      const because = same(wanted, version) ? null : (objection(wanted) ?? `${name} ${wanted} ${alone}`);
      if (!this.asked.has(name) && !because) return null;
      const isOpen = packageOf(name).read.length === 0 && !this.exact.has(name);
      let oldest = null;
      for (const each of isOpen ? this.#releases(name).filter((other) => isOlder(other, version) && !isOlder(other, before)) : []) {
        if (objection(each) || this.#hits(name, each) > this.#hits(name, version)) break;
        oldest = each;
      }
      const requirement = oldest ? `${name}>=${oldest},<=${version}` : `${name}==${version}`;
      return { package: name, before, version, requirement, downgrade: isOlder(version, before), because };
    }

    // For the packages that must move, and of which only an installer knows the releases.
    #ranges(whole, chosen) {
      const unmet = new Map(this.requirements.unmet(whole).filter(({ needs }) => !chosen.has(needs)).map((each) => [each.needs, each]));
      return [...unmet.keys()].sort().map((name) => {
        const before = whole.get(name);
        const specifiers = [...chosen].flatMap((pin) => this.requirements.of(...pin).get(name) ?? []);
        const clauses = [...new Set(specifiers.flatMap((each) => each.split(",")).filter(Boolean))].sort();
        const isPast = (clause) => /^[<=~]/.test(clause) && !meets(parse(before), { clauses: [clause] }) && !isOlder(before, clause.replace(/^\W+|\.\*$/g, ""));
        return { package: name, before, requirement: name + clauses.join(), downgrade: clauses.some(isPast), because: unmet.get(name).text };
      });
    }
  };
})();
