// One set of versions to install, as near to what was asked as goes together.
// registry/checking/installable.py, objections.py and version_set.py do the same, and say why.
"use strict";
window.reproInstall = (() => {
  const { parse, same, isOlder, meets, requirement: parseRequirement } = window.reproVersions;
  const { packageOf, isUnread, needsAnotherPython, installable } = window.reproUpgradeData;
  const { packagesOf } = window.reproUpgrade;
  const { standIn, releasesFor, standing } = window.reproPairs;
  const together = (pair) => [...pair].map((pin) => pin.join(" ")).join(" with ");
  const MOST_TRIES = 20000;
  const [FAILURES, GRID_DOUBTS, CASES] = [0, 1, 2];
  const LEEWAYS = [{ care: CASES }, {}, { downgrades: true }, { care: CASES, givesWay: true }, { downgrades: true, givesWay: true }];

  const compareKeys = (one, other) => one.map((key, i) => (key > other[i]) - (key < other[i])).find(Boolean) ?? 0;
  const sortedBy = (items, keysOf) => items.map((item) => [keysOf(item), item]).sort(([one], [other]) => compareKeys(one, other)).map(([, item]) => item);
  const isPast = (version, clauses) =>
    clauses.some((clause) => /^[<=~]/.test(clause) && !meets(parse(version), { clauses: [clause] }) && !isOlder(version, clause.replace(/^\W+|\.\*$/g, "")));

  // Of several ">=" or several "<", one says it all.
  function tightest(clauses) {
    const bound = (clause) => clause.replace(/^\W+/, "");
    const rising = (operator) => clauses.filter((clause) => operator.test(clause)).sort((one, other) => isOlder(bound(other), bound(one)) - isOlder(bound(one), bound(other)));
    const needless = [...rising(/^>=/).slice(0, -1), ...rising(/^<[^=]/).slice(1)];
    return clauses.filter((clause) => !needless.includes(clause));
  }

  return class SetChooser {
    #objections = new Map();

    // `after` includes the forced moves.
    // `asked` are the packages with a target, and `exact` those whose target names its version.
    constructor({ before, after, asked, exact, python, views, grids, requirements, finder }) {
      Object.assign(this, { before, after, asked, exact, python, grids, requirements, finder });
      this.views = views.filter((view) => view.onlyIf.length === 0 && !view.standing(before).hit);
    }

    // Null if no set was found.
    choose() {
      const { asked, exact } = this;
      const movable = [...this.after].filter(([name, version]) => parse(version) && (asked.has(name) || this.#releases(name).length > 0));
      const names = sortedBy(movable.map(([name]) => name), (name) => [!exact.has(name), !asked.has(name), -this.#neededBy(name).size, name]);
      for (const { care = FAILURES, downgrades, givesWay } of LEEWAYS) {
        const candidates = (name) => (asked.has(name) ? this.#towards(name, givesWay || !exact.has(name)) : this.#away(name, downgrades, exact));
        const lists = names.map(candidates);
        const found = this.#bestSet(names, lists, care);
        if (!found) continue;
        const hitAsAsked = this.#hitBy(new Map()).map(({ entry }) => entry);
        const mayBeWorse = care === CASES && found.newlyHit.some((entry) => !hitAsAsked.includes(entry));
        const plainer = mayBeWorse && this.#bestSet(names, lists, GRID_DOUBTS);
        return plainer && plainer.newlyHit.length < found.newlyHit.length ? plainer : found;
      }
      return null;
    }

    #bestSet(names, candidates, care) {
      const versions = this.#firstSet(names, candidates, care);
      return versions && this.#described(...this.#avoidingCases(versions, candidates, care), care);
    }

    // One case that cannot be avoided is no reason to hit another, which an upgrade of some package avoids.
    // Beside the versions, it gives the case that each barred release is too old for.
    #avoidingCases(first, candidates, care) {
      const names = [...first.keys()];
      let [versions, barred] = [first, new Map()];
      for (const [view, { package: name }] of this.#remedies(first).filter(([, remedy]) => first.has(remedy.package))) {
        const hitting = candidates[names.indexOf(name)].filter((version) => view.standing(this.#whole(versions).set(name, version)).hit);
        const more = new Map([...hitting.map((version) => [`${name} ${version}`, view.entry.id]), ...barred]);
        const found = this.#firstSet(names, candidates.map((list, i) => list.filter((version) => !more.has(`${names[i]} ${version}`))), care);
        if (found && this.#hitBy(found).length < this.#hitBy(versions).length) [versions, barred] = [found, more];
      }
      return [versions, barred];
    }

    #whole(versions) {
      return new Map([...this.after, ...versions]);
    }

    #hitBy(versions) {
      const whole = this.#whole(versions);
      return this.views.filter((view) => view.standing(whole).hit);
    }

    // For each case that they newly hit, the best upgrade of another package that avoids it.
    #remedies(versions) {
      const whole = this.#whole(versions);
      const isAhead = ({ kind, package: name, version }) => kind === "upgrade-other" && parse(whole.get(name)) && (!version || isOlder(whole.get(name), version));
      return this.#hitBy(versions).map((view) => [view, view.entry.advice.remedies.find(isAhead)]).filter(([, remedy]) => remedy);
    }

    #described(versions, barred, care) {
      const whole = this.#whole(versions);
      const chosen = [...versions.keys()].sort().map((name) => this.#chosen(name, versions, barred, care));
      const isRange = ({ package: name, requirement, version }) => !versions.has(name) && !requirement.includes(" ") && !(version && isPast(version, this.#clauses(name, versions)));
      const remedies = new Map(this.#remedies(versions).filter(([, remedy]) => isRange(remedy)).map(([view, remedy]) => [view.entry.id, remedy]));
      const newlyHit = this.#hitBy(versions).map(({ entry }) => entry).filter(({ id }) => !remedies.has(id));
      const isMoved = (name) => !same(this.before.get(name), whole.get(name));
      const moving = this.grids.filter(({ packages }) => packages.some(isMoved) && packages.every((name) => whole.has(name)));
      const unproven = moving.filter((grid) => !standing(grid, whole)?.works).map(({ packages }) => packages.join(" with "));
      return { chosen: [...chosen.filter(Boolean), ...this.#ranges(whole, versions, remedies)], newlyHit, unproven };
    }

    // What speaks against two releases together, each as [name, version].
    objection(one, other, care = FAILURES) {
      const key = `${one} ${other} ${care}`;
      if (!this.#objections.has(key)) {
        const pair = new Map(sortedBy([one, other], ([name]) => [name]));
        const isOld = [...pair].every(([name, version]) => same(this.before.get(name), version));
        this.#objections.set(key, isOld ? null : this.#failure(pair) || (care >= CASES && this.#case(pair)) || (care >= GRID_DOUBTS && this.#gridDoubt(pair)) || null);
      }
      return this.#objections.get(key);
    }

    #failure(pair) {
      const [unmet] = this.requirements.unmet(pair);
      if (unmet) return unmet.text;
      const found = this.finder.byPair(pair).flatMap(({ conflicts }) => conflicts).find(({ atImport }) => atImport);
      if (found) return `${found.package} ${pair.get(found.package)} cannot be imported beside ${found.needs} ${pair.get(found.needs)}`;
      const failing = this.grids.map((grid) => standing(grid, pair)).find((found) => found?.fails);
      return failing ? `${together(pair)} ${failing.isExact ? "fails" : "likely fails"}` : null;
    }

    #case(pair) {
      const isOfPair = ({ entry }) => entry.advice.upgrade_helps && new Set(packagesOf(entry)).size === 2 && packagesOf(entry).every((name) => pair.has(name));
      // A release that was built for the very other one is above a mere suspicion.
      const isMatched = [...pair].some((pin) => this.requirements.pinsOneOf(...pin, pair));
      const versions = this.#whole(pair);
      const found = this.views.find((view) => isOfPair(view) && (isMatched ? view.standing(versions).hit : view.mayHit(this.before, versions)));
      return found ? `${together(pair)} is not clear of ${found.entry.id}` : null;
    }

    #gridDoubt(pair) {
      const patch = this.grids.map((grid) => standing(grid, pair)?.refusingPatch).find(Boolean);
      if (patch) return `${together(pair)} is in doubt, as ${patch} refuses that pair`;
      const isGiven = (name) => pair.get(name) === this.before.get(name) || (this.asked.has(name) && pair.get(name) === this.after.get(name));
      const covers = (grid) => grid.packages.every((name, side) => pair.has(name) && (!isGiven(name) || standIn(grid, side, pair.get(name))));
      const isOutside = ![...pair.keys()].every(isGiven) && this.grids.some((grid) => covers(grid) && !standing(grid, pair)?.works);
      return isOutside ? `${together(pair)} is not known to work` : null;
    }

    // Newest first.
    #releases(name) {
      const { read, releases, inGrids } = packageOf(name);
      return installable([read, releases].find((list) => list.length > 0) ?? inGrids, this.python).reverse();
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
        ? releases.filter((version) => isOlder(now, version) && isOlder(version, old)).reverse()
        : releases.filter((version) => isOlder(version, now) && !isOlder(version, old));
      // Giving way is no cure for a failing pair if it only leads to where the grid ends.
      const failing = this.grids.filter((grid) => grid.packages.includes(name) && standing(grid, this.after)?.fails);
      const isCovered = (version) => failing.every((grid) => releasesFor(grid, grid.packages.indexOf(name), version).length > 0);
      return [...first, ...[...between, ...(parse(old) ? [old] : [])].filter(isCovered)];
    }

    // From the version in use.
    #away(name, downgrades, exact) {
      const [old, releases] = [this.before.get(name), this.#releases(name)];
      const goesBack = (member) => isOlder(this.after.get(member), this.before.get(member));
      const stated = new Map(this.after).set(name, old);
      const covering = this.grids.filter((grid) => grid.packages.includes(name) && grid.packages.every((member, side) => releasesFor(grid, side, stated.get(member)).length > 0));
      const isCovered = (version) => covering.every((grid) => releasesFor(grid, grid.packages.indexOf(name), version).length > 0);
      const below = goesBack(name) || (downgrades && [...exact].some(goesBack)) ? releases.filter((version) => isOlder(version, old) && isCovered(version)) : [];
      const older = sortedBy(below, (version) => [!this.requirements.pinsOneOf(name, version, this.after)]);
      const newer = sortedBy(releases.filter((version) => isOlder(old, version)), (version) => this.#risk(name, version));
      return goesBack(name) ? [old, ...older, ...newer] : [old, ...newer, ...older];
    }

    // The cases that it is known to hit, that it was not built for the other releases, and those that it may hit.
    #risk(name, version) {
      const versions = new Map(this.after).set(name, version);
      const own = this.views.filter((view) => view.entry.package === name);
      const [hit, feared] = [own.filter((view) => view.standing(versions).hit), own.filter((view) => view.mayHit(this.before, versions))];
      return [hit.length, !this.requirements.pinsOneOf(name, version, this.after), feared.length];
    }

    // Backtracks, straight to the last package that had a part in a dead end.
    #firstSet(names, candidates, care) {
      let tries = 0;
      const extend = (chosen) => {
        if (chosen.length === names.length) return new Map(chosen);
        const [name, blamed] = [names[chosen.length], new Set()];
        for (const version of candidates[chosen.length]) {
          if (++tries > MOST_TRIES) break;
          const objecting = chosen.find((pin) => this.objection(pin, [name, version], care));
          const found = objecting ? new Set([objecting[0], name]) : extend([...chosen, [name, version]]);
          if (found instanceof Map || !found.delete(name)) return found;
          for (const other of found) blamed.add(other);
        }
        return blamed;
      };
      const found = extend([]);
      return found instanceof Map ? found : null;
    }

    #chosen(name, versions, barred, care) {
      const objection = (tried) => [...versions].filter(([other]) => other !== name).map((pin) => this.objection(pin, [name, tried], care)).find(Boolean);
      const [before = null, version] = [this.before.get(name), versions.get(name)];
      const wanted = this.asked.has(name) ? this.after.get(name) : before;
      const hit = barred.get(`${name} ${wanted}`);
      const python = this.asked.has(name) && needsAnotherPython(name, wanted, this.python) && `${name} ${wanted} needs another Python than ${this.python}`;
      const because = same(wanted, version) ? null : python || objection(wanted) || `${name} ${wanted} ${hit ? `hits ${hit}` : "was not read"}`;
      if (!this.asked.has(name) && !because) return null;
      const isOpen = packageOf(name).read.length === 0 && !this.exact.has(name);
      let oldest = null;
      for (const lower of isOpen ? this.#releases(name).filter((other) => isOlder(other, version) && !isOlder(other, before) && !barred.has(`${name} ${other}`)) : []) {
        if (objection(lower) || compareKeys(this.#risk(name, lower), this.#risk(name, version)) > 0) break;
        oldest = lower;
      }
      const requirement = oldest ? `${name}>=${oldest},<=${version}` : `${name}==${version}`;
      const yanked = [...packageOf(name).releases, ...packageOf(name).read].some((release) => release.yanked && same(release.version, version));
      return { package: name, before, version, requirement, downgrade: isOlder(version, before), because, yanked };
    }

    // What the chosen releases require of a package, and `more` requirements do.
    #clauses(name, chosen, more = []) {
      const declared = [...chosen].flatMap((pin) => this.requirements.of(...pin).get(name) ?? []).flatMap((specifier) => specifier.split(","));
      return tightest([...new Set([...declared, ...more.flatMap((text) => parseRequirement(text).clauses)].filter(Boolean))]).sort();
    }

    // For the packages that must move, and of which only an installer knows the releases. `remedies` are by the case that they avoid.
    #ranges(whole, chosen, remedies) {
      const reasons = new Map(this.requirements.unmet(whole).filter(({ needs }) => !chosen.has(needs)).map(({ needs, text }) => [needs, text]));
      for (const [id, { package: name, measured }] of remedies) {
        if (!reasons.has(name)) reasons.set(name, `${name} ${whole.get(name)} hits ${id}${measured ? "" : " (the upgrade was not measured)"}`);
      }
      return [...reasons.keys()].sort().map((name) => {
        const before = whole.get(name);
        const clauses = this.#clauses(name, chosen, [...remedies.values()].filter((remedy) => remedy.package === name).map(({ requirement }) => requirement));
        return { package: name, before, version: null, requirement: name + clauses.join(), downgrade: isPast(before, clauses), because: reasons.get(name), yanked: false };
      });
    }
  };
})();
