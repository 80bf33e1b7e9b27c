// The whole answer for an upgrade, as registry/checking/project.py and moves.py give it to `repro check`.
"use strict";
window.reproCheck = (() => {
  const { parse, same } = window.reproVersions;
  const { load, packageOf, isUnread, needsAnotherPython, installable } = window.reproUpgradeData;
  const { assess, affected, passes } = window.reproUpgrade;
  const { LATEST, choicesOf, newest: newestChoice } = window.reproPicker;
  const { gridsOf, changes, fit, nearestWorking, withinWorkingRegions } = window.reproPairs;
  const known = (versions) => new Map([...versions].filter(([, version]) => parse(version)));
  const newlyHit = ({ findings }) => findings.filter(({ change }) => change === "newly_hit").map(({ entry }) => entry.id);

  // `withResults` prefers a release on which some case is known to pass or to show.
  function latestOf(name, python, withResults) {
    const { releases, read, cases } = packageOf(name);
    const fitting = installable(releases).filter((version) => !needsAnotherPython(name, version, python));
    const usable = [fitting, installable(releases), installable(read, python)].find((list) => list.length > 0) ?? [];
    const isDecided = (version) => cases.some(({ states }) => [...states.values()].some((byRelease) => affected(byRelease.get(version)) || passes(byRelease.get(version))));
    return (withResults && usable.findLast(isDecided)) || (usable.at(-1) ?? newestChoice(choicesOf(name)));
  }

  // A release that is merely listed must not hide what the newest measured one hits.
  function asAsked(before, targets, options) {
    const [listed, measured] = [false, true].map((withResults) => {
      const after = new Map([...before, ...[...targets].map(([name, to]) => [name, to === LATEST ? latestOf(name, options.python, withResults) : to])]);
      return { after, hit: newlyHit(assess(before, after, options)), passedOver: [] };
    });
    if (measured.hit.every((id) => listed.hit.includes(id))) return listed;
    const differing = [...measured.after].filter(([name, version]) => version !== listed.after.get(name));
    return { ...measured, passedOver: differing.map(([name]) => [name, listed.after.get(name)]) };
  }

  // Where the newest releases cannot be installed together, the open targets that `install` takes less far.
  function heldBackBy(install, { after, forced }, targets, requirements) {
    const isInstallable = requirements.unmet(known(after)).every(({ needs }) => forced.some((move) => move.package === needs && !move.after));
    const held = isInstallable || !install ? [] : install.chosen.filter(({ package: name, version, because }) => targets.get(name) === LATEST && version && because);
    return held.map(({ package: name, version, because }) => ({ package: name, newest: after.get(name), version, because }));
  }

  // The moves of packages that the listed ones require, from the newest release that those allow now.
  async function unlistedMoves(before, after, held, requirements) {
    const required = new Set([...known(before)].flatMap((pin) => [...requirements.of(...pin).keys()]).filter((name) => !after.has(name)));
    await load(required);
    const implied = known([...required].sort().map((name) => [name, requirements.implied(known(before), name)]));
    return requirements.settle(new Map([...known(after), ...implied]), held).forced.filter((move) => implied.has(move.package));
  }

  // `before` maps each package to its version, which is empty where it is not known, and `targets` to a version or "latest".
  return async function check({ before: stated, targets, python = null, device = "cpu" }) {
    await load([...stated.keys(), ...targets.keys()]);
    const before = new Map([...stated].sort(([one], [other]) => (one < other ? -1 : 1)));
    const grids = gridsOf(new Set([...stated.keys(), ...targets.keys()]), device);
    const options = { device, python, fits: (versions) => fit(grids, before, versions) };
    const requirements = new window.reproRequirements(known(before), python);
    const finder = new window.reproConflicts(before, requirements);
    const withForcedMoves = (asked) => {
      const { forced, unmet } = requirements.settle(known(asked.after), targets.keys());
      const after = new Map([...asked.after, ...forced.filter((move) => move.after).map((move) => [move.package, move.after])]);
      return { asked, forced, unmet, after, upgrade: assess(before, after, options) };
    };
    const newest = withForcedMoves(asAsked(before, targets, options));
    const exact = new Set([...targets.keys()].filter((name) => targets.get(name) !== LATEST));
    const chooser = new window.reproInstall({ before, after: newest.after, asked: targets, exact, python, views: newest.upgrade.views, grids, requirements, finder });
    const install = chooser.choose();
    const heldBack = heldBackBy(install, newest, targets, requirements);
    const held = new Map(heldBack.map(({ package: name, version }) => [name, version]));
    const reachable = new Map([...targets.keys()].map((name) => [name, held.get(name) ?? newest.after.get(name)]));
    const { asked, forced, unmet, after, upgrade } = held.size > 0 ? withForcedMoves(asAsked(before, reachable, options)) : newest;
    return {
      ...upgrade,
      before,
      after,
      python,
      forced,
      unmet,
      forAnotherPython: [...after].filter(([name, version]) => !same(before.get(name), version) && needsAnotherPython(name, version, python)).map((pin) => pin.join(" ")),
      heldBack,
      remarks: newest.asked.passedOver.filter(([name]) => !held.has(name)).map(([name, version]) => `No result covers ${name} ${version}, so this is the answer for ${after.get(name)}.`),
      forcedHits: newlyHit(upgrade).filter((id) => !asked.hit.includes(id)),
      unlisted: await unlistedMoves(before, asked.after, targets.keys(), requirements),
      pairs: finder.byPair(after).map((pair) => ({ ...pair, nearest: finder.nearestFitting(pair, (other) => options.fits(new Map([...after, ...other]))) })),
      grids: changes(grids, before, after).map((change) => ({ ...change, nearest: change.fails ? nearestWorking(change, after, grids) : new Map() })),
      install,
      unread: [...known(after)].filter((pin) => isUnread(...pin)).map(([name, version]) => ({ package: name, version, standIn: requirements.standIn(name, version) })),
      unchecked: [...before.keys()].filter((name) => packageOf(name).read.length === 0),
      // What speaks against one release beside the other targets. Any other package would move to fit.
      objectionTo: (pin) => [...known(after)].filter(([name]) => name !== pin[0] && targets.has(name)).map((other) => chooser.objection(other, pin)).find(Boolean),
      movedWith: (pin) => requirements.movedWith(known(asked.after), ...pin),
      narrowed: (requirement) => withinWorkingRegions(requirement, after, grids),
      isMoved: (name) => !same(before.get(name), after.get(name)),
    };
  };
})();
