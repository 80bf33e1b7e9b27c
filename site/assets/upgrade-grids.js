// What the grids say of a set of versions, and of advice to change one. registry/grids/pairs.py does the same.
"use strict";
window.reproPairs = (() => {
  const { parse, same, isOlder, meets, requirement } = window.reproVersions;
  const { packageOf } = window.reproUpgradeData;
  const { affected, passes } = window.reproUpgrade;

  const gridsOf = (names, device) => [...names].flatMap((name) => packageOf(name).grids).filter((grid) => grid.device === device).sort((one, other) => one.position - other.position);
  const minorOf = (version) => [...parse(version).release, 0].slice(0, 2).join(".");

  // That release if the grid has it, or else the nearest patch of its minor version.
  function standIn(grid, side, stated) {
    const patches = parse(stated) ? grid.versions[side].filter((each) => minorOf(each) === minorOf(stated)) : [];
    return patches.find((each) => !isOlder(each, stated)) ?? patches.at(-1);
  }

  // Each release of one side, with its cell beside that release of the other.
  const line = (grid, side, theirs) => grid.versions[side].map((ours) => [ours, side ? grid.cells.get(theirs).get(ours) : grid.cells.get(ours).get(theirs)]);

  // Null if one of the two is not there, or is outside the grid.
  function standing(grid, versions) {
    const stated = grid.packages.map((name) => versions.get(name));
    const pair = stated.map((version, side) => standIn(grid, side, version));
    if (!pair.every(Boolean)) return null;
    const cell = grid.cells.get(pair[0]).get(pair[1]);
    return { grid, stated, pair, cell, fails: affected(cell.state), works: passes(cell.state), isExact: pair.every((each, side) => same(each, stated[side])) };
  }

  // For each of the two, the nearest release that works with the other. Any upgrade comes before a downgrade.
  function nearestWorking({ grid, pair }) {
    const nearest = grid.packages.map((name, side) => {
      const working = line(grid, side, pair[1 - side]).filter(([, cell]) => passes(cell.state)).map(([version]) => version);
      return [name, working.find((each) => isOlder(pair[side], each)) ?? working.at(-1)];
    });
    return new Map(nearest.filter(([, version]) => version));
  }

  // The pairs that an upgrade moves.
  function changes(grids, before, after) {
    const moving = grids.filter((grid) => grid.packages.some((name) => !same(before.get(name), after.get(name))));
    return moving.map((grid) => [standing(grid, after), standing(grid, before)]).filter(([now]) => now).map(([now, old]) => ({ ...now, failedBefore: Boolean(old?.fails) }));
  }

  const fit = (grids, before, after) => !changes(grids, before, after).some(({ fails, failedBefore }) => fails && !failedBefore);

  // The requirement, less the minor versions that fail beside `versions`. Null if that leaves none of the grids'.
  function withinWorkingRegions(text, versions, grids) {
    const { name, clauses } = requirement(text);
    const bounds = clauses.map((clause) => clause.replace(/^\W+/, "")).filter(parse);
    const isAdmitted = (minor) => [`${minor}.0`, `${minor}.999`, ...bounds.filter((each) => minorOf(each) === minor)].some((each) => meets(parse(each), { clauses }));
    const cells = grids.filter((grid) => grid.packages.includes(name)).flatMap((grid) => {
      const side = grid.packages.indexOf(name);
      const theirs = standIn(grid, 1 - side, versions.get(grid.packages[1 - side]));
      return theirs ? line(grid, side, theirs).filter(([version]) => isAdmitted(minorOf(version))) : [];
    });
    const minors = (some) => [...new Set(some.map(([version]) => minorOf(version)))].sort(window.reproVersions.order);
    const failing = minors(cells.filter(([, cell]) => affected(cell.state)));
    const kept = minors(cells).filter((minor) => !failing.includes(minor));
    if (failing.length === 0 || kept.length === 0) return failing.length === 0 ? text : null;
    const above = failing.find((minor) => isOlder(kept.at(-1), minor));
    const between = failing.filter((minor) => isOlder(kept[0], minor) && isOlder(minor, kept.at(-1)));
    const added = [isOlder(failing[0], kept[0]) && `>=${kept[0]}`, ...between.map((minor) => `!=${minor}.*`), above && `<${above}`].filter(Boolean);
    const own = clauses.filter((clause) => clause[0] === "!" || !added.some((each) => each[0] === clause[0]));
    return name + [...own, ...added].sort((one, other) => ">=~!<".indexOf(one[0]) - ">=~!<".indexOf(other[0])).join();
  }

  return { gridsOf, standIn, standing, nearestWorking, changes, fit, withinWorkingRegions };
})();
