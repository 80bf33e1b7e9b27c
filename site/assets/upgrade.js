// What an upgrade does to the known cases. registry/checking/upgrade.py does the same; shared test vectors hold both.
// Environments are Maps from a package to its version, which is empty where it is not known.
"use strict";
window.reproUpgrade = (() => {
  const { parse, compare, same, isOlder, requirement, meets } = window.reproVersions;
  const { packageOf, needsAnotherPython, installable } = window.reproUpgradeData;
  const affected = (state) => state === "bug" || state === "inferred-bug";
  const passes = (state) => state === "pass" || state === "inferred-pass";
  const packagesOf = (entry) => [entry.package, ...[...entry.applies, ...entry.unless].map((text) => requirement(text).name)];

  function answer(condition, stated) {
    if (stated === undefined || condition.clauses.length === 0) return stated !== undefined;
    const version = parse(stated);
    return version === null ? null : meets(version, condition);
  }

  // One case, as the two environments of an upgrade see it.
  class CaseView {
    constructor(entry, device, listed) {
      const conditions = entry.applies.map(requirement);
      this.entry = entry;
      this.exceptions = entry.unless.map(requirement);
      this.device = entry.needs_gpu ? "cuda" : device;
      this.states = entry.states.get(this.device) ?? new Map();
      this.conditions = conditions.filter(({ name }) => listed.has(name));
      this.onlyIf = conditions.filter(({ name }) => !listed.has(name)).map(({ text }) => text);
    }

    standing(versions) {
      const stated = versions.get(this.entry.package);
      const exact = stated === undefined || this.states.has(stated);
      const version = exact ? stated : ([...this.states.keys()].find((known) => same(known, stated)) ?? stated);
      const state = this.states.get(version) ?? "not-run";
      const having = (all, wanted) => all.filter((condition) => answer(condition, versions.get(condition.name)) === wanted).map(({ text }) => text);
      const unmet = having(this.conditions, false);
      const undecided = [...having(this.conditions, null), ...having(this.exceptions, null).map((text) => `a release outside ${text}`)];
      const exempt = version === undefined || unmet.length > 0 || having(this.exceptions, true).length > 0;
      const hit = !exempt && affected(state) && undecided.length === 0;
      return { version, state, unmet, undecided, exempt, hit, clear: exempt || passes(state), listed: this.states.has(version) };
    }

    finding(old, now) {
      const [before, after] = [this.standing(old), this.standing(now)];
      const touched = packagesOf(this.entry).some((name) => !same(old.get(name), now.get(name)));
      let change = null;
      if (after.hit) change = before.hit ? "still_hit" : "newly_hit";
      else if (after.clear && before.hit) change = "fixed";
      else if (!after.clear && touched) change = "unknown";
      const unknownBefore = change === "newly_hit" && !before.clear;
      const [oldError, error] = [before, after].map(({ version }) => this.entry.errors.get(this.device)?.get(version));
      const crash = change === "unknown" && after.state === "other-error" ? { error, isOld: error === oldError } : null;
      return change && { entry: this.entry, device: this.device, change, unknownBefore, crash, before, after, onlyIf: this.onlyIf };
    }

    mayHit(old, now) {
      const { hit, clear, version } = this.standing(now);
      return hit || (!clear && version !== this.standing(old).version && parse(version) !== null && this.isSuspect(version));
    }

    // Whether there is a reason to fear a release on which the case is neither known to pass nor to show.
    isSuspect(version) {
      if ([...this.entry.states.values()].some((states) => affected(states.get(version)))) return true; // On another device.
      const decided = [...this.states]
        .filter(([, state]) => affected(state) || passes(state))
        .map(([known, state]) => [parse(known), state])
        .sort(([one], [other]) => compare(one, other));
      const position = decided.filter(([known]) => compare(known, parse(version)) < 0).length;
      // A script that ran on an older release, and now fails in another way, has met some other breakage.
      if (position > 0 && this.states.get(version) === "other-error") return true;
      return decided.slice(Math.max(position - 1, 0), position + 1).some(([, state]) => affected(state));
    }
  }

  // A release counts only if something is known of it, and not where a bug merely went unmeasured.
  function alternative(views, before, after, name, candidates, fits) {
    for (const version of candidates) {
      const versions = new Map([...after, [name, version]]);
      let [cleared, untested] = [0, 0];
      const blocked = views.some((view) => {
        const standing = view.standing(versions);
        if (standing.clear) cleared += standing.exempt ? 0 : 1;
        else if (affected(standing.state) || (view.entry.package === name && view.isSuspect(version))) return true;
        else untested += 1;
        return false;
      });
      if (!blocked && cleared && fits(versions)) return { version, untested, downgrade: isOlder(version, before.get(name)) };
    }
    return null;
  }

  // Of two as near, the newer.
  function nearestFirst(usable, target) {
    if (target === null) return [];
    const side = (sign) => usable.filter((version) => compare(parse(version), target) === sign);
    const [newer, older] = [side(1), side(-1).reverse()];
    return [...side(0), ...usable.flatMap((_, steps) => [newer[steps], older[steps]]).filter(Boolean)];
  }

  // The packages must have been loaded. No release is advised with which the versions do not fit.
  function assess(before, after, { device = "cpu", python = null, fits = () => true } = {}) {
    const listed = new Set([...before.keys(), ...after.keys()]);
    const consulted = [...listed].flatMap((name) => packageOf(name).cases).sort((one, other) => one.position - other.position);
    const views = consulted.map((entry) => new CaseView(entry, device, listed));
    const found = views.map((view) => view.finding(before, after)).filter(Boolean);
    const moved = [...listed].filter((name) => !same(before.get(name), after.get(name))).sort();
    const moves = moved.map((name) => {
      const touching = views.filter((view) => packagesOf(view.entry).includes(name) && view.onlyIf.length === 0);
      const { releases } = packageOf(name);
      const isUsable = (version) => same(version, after.get(name)) || !needsAnotherPython(name, version, python);
      const candidates = nearestFirst(installable(releases, python), parse(after.get(name))).filter(isUsable);
      return {
        package: name,
        cases: views.filter((view) => packagesOf(view.entry).includes(name)).length,
        yanked: releases.some((release) => release.yanked && same(release.version, after.get(name))),
        hitsNone: alternative(touching, before, after, name, candidates, fits),
        hitsNothingNew: alternative(touching.filter((view) => !view.standing(before).hit), before, after, name, candidates, fits),
      };
    });
    return {
      moves,
      consulted,
      views,
      findings: found.filter((finding) => finding.onlyIf.length === 0),
      conditional: found.filter((finding) => finding.onlyIf.length > 0 && (finding.change !== "unknown" || finding.crash)),
    };
  }

  return { assess, packagesOf, affected, passes };
})();
