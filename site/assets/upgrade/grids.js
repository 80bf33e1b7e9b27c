// What the grids say of a set of versions, and of advice to change one. registry/grids/pairs.py does the same.
"use strict";
window.reproPairs = (() => {
  const { parse, same, isOlder, meets, minorOf, requirement } = window.reproVersions;
  const { packageOf } = window.reproUpgradeData;
  const { affected, passes } = window.reproUpgrade;

  const gridsOf = (names, device) => [...names].flatMap((name) => packageOf(name).grids).filter((grid) => grid.device === device).sort((one, other) => one.position - other.position);

  // That release if the grid has it, or else the nearest patch of its minor version.
  function standIn(grid, side, stated) {
    const patches = parse(stated) ? grid.versions[side].filter((version) => minorOf(version) === minorOf(stated)) : [];
    return patches.find((version) => !isOlder(version, stated)) ?? patches.at(-1);
  }

  // The release that stands in for it, or else the two between which it lies. Empty outside the grid.
  function releasesFor(grid, side, stated) {
    const [own, versions] = [standIn(grid, side, stated), grid.versions[side]];
    const above = parse(stated) ? versions.findIndex((version) => isOlder(stated, version)) : -1;
    return own ? [own] : above > 0 ? versions.slice(above - 1, above + 1) : [];
  }

  const cellAt = (grid, [row, column]) => grid.cells.get(row).get(column);

  // Each release of the package, with its cells beside the stated other one. Empty if the grid does not cover that.
  function cellsBeside(grid, name, versions) {
    const side = grid.packages.indexOf(name);
    const theirs = side < 0 ? [] : releasesFor(grid, 1 - side, versions.get(grid.packages[1 - side]));
    return theirs.length === 0 ? [] : grid.versions[side].map((ours) => [ours, theirs.map((their) => cellAt(grid, side ? [their, ours] : [ours, their]))]);
  }

  // What a release itself requires does not bar it, since an installer would move the other package to fit.
  function barredMinors(grid, name, versions) {
    const bars = ({ state, refuser }) => affected(state) || (refuser !== null && refuser !== name);
    const line = cellsBeside(grid, name, versions);
    const barred = line.filter(([, cells]) => cells.every(bars)).map(([version]) => minorOf(version));
    const skipped = line.slice(1).flatMap(([version], place) => {
      const ends = [line[place][0], version].map(minorOf);
      const [[major, low], [nextMajor, high]] = ends.map((minor) => minor.split(".").map(Number));
      return major === nextMajor && ends.every((minor) => barred.includes(minor)) ? Array.from({ length: high - low }, (_, step) => `${major}.${low + step}`) : [];
    });
    return [...barred, ...skipped];
  }

  // Null if one of the two is not there, is outside the grid, or lies between releases that do not agree.
  function standing(grid, versions) {
    const stated = grid.packages.map((name) => versions.get(name));
    const [rows, columns] = stated.map((version, side) => releasesFor(grid, side, version));
    const pairs = rows.flatMap((row) => columns.map((column) => [row, column]));
    const [fails, works] = [affected, passes].map((is) => pairs.every((pair) => is(cellAt(grid, pair).state)));
    if (pairs.length === 0 || (pairs.length > 1 && !fails && !works)) return null;
    const [pair] = pairs;
    const cell = cellAt(grid, pair);
    const side = grid.packages.indexOf(cell.refuser);
    const refusingPatch = side >= 0 && !same(pair[side], stated[side]) ? `${cell.refuser} ${pair[side]}` : null;
    return { grid, stated, pair, pairs, cell, fails, works, refusingPatch, isExact: pair.every((version, side) => same(version, stated[side])) };
  }

  // For each of the two, the nearest release that works with the other, and that no grid bars. Any upgrade comes before a downgrade.
  function nearestWorking({ grid, pair }, versions, grids) {
    const nearest = grid.packages.map((name, side) => {
      const barred = grids.flatMap((other) => barredMinors(other, name, versions));
      const works = ([version, cells]) => cells.every(({ state }) => passes(state)) && !barred.includes(minorOf(version));
      const working = cellsBeside(grid, name, versions).filter(works).map(([version]) => version);
      return [name, working.find((version) => isOlder(pair[side], version)) ?? working.at(-1)];
    });
    return new Map(nearest.filter(([, version]) => version));
  }

  // The pairs that an upgrade moves.
  function changes(grids, before, after) {
    const moving = grids.filter((grid) => grid.packages.some((name) => !same(before.get(name), after.get(name))));
    return moving.map((grid) => [standing(grid, after), standing(grid, before)]).filter(([now]) => now).map(([now, old]) => {
      const [failedBefore, worked] = [Boolean(old?.fails), old?.works && old.pairs.length === 1];
      const newlyUndecided = Boolean(old?.works) && !now.fails && !now.works && ["measured", "inferred"].includes(now.cell.knowledge);
      return { ...now, old, failedBefore, newlyUndecided, unknownBefore: now.fails && !failedBefore && !worked && now.grid.packages.every((name) => before.has(name)) };
    });
  }

  const fit = (grids, before, after) => !changes(grids, before, after).some(({ fails, failedBefore }) => fails && !failedBefore);

  // The requirement, less the minor versions that fail beside `versions`, or that those refuse. Null if that leaves none of the grids'.
  function withinWorkingRegions(text, versions, grids) {
    const { name, clauses } = requirement(text);
    const bounds = clauses.map((clause) => clause.replace(/^\W+/, "")).filter(parse);
    const isAdmitted = (minor) => [`${minor}.0`, `${minor}.999`, ...bounds.filter((version) => minorOf(version) === minor)].some((version) => meets(parse(version), { clauses }));
    const admitted = (minors) => [...new Set(minors)].filter(isAdmitted).sort(window.reproVersions.order);
    const failing = admitted(grids.flatMap((grid) => barredMinors(grid, name, versions)));
    const known = grids.flatMap((grid) => cellsBeside(grid, name, versions)).map(([version]) => minorOf(version));
    const kept = admitted(known).filter((minor) => !failing.includes(minor));
    if (failing.length === 0 || kept.length === 0) return failing.length === 0 ? text : null;
    const above = failing.find((minor) => isOlder(kept.at(-1), minor));
    const between = failing.filter((minor) => isOlder(kept[0], minor) && isOlder(minor, kept.at(-1)));
    const added = [isOlder(failing[0], kept[0]) && `>=${kept[0]}`, ...between.map((minor) => `!=${minor}.*`), above && `<${above}`].filter(Boolean);
    const own = clauses.filter((clause) => clause[0] === "!" || !added.some((bound) => bound[0] === clause[0]));
    return name + [...own, ...added].sort((one, other) => ">=~!<".indexOf(one[0]) - ">=~!<".indexOf(other[0])).join();
  }

  return { gridsOf, standIn, releasesFor, cellAt, standing, nearestWorking, changes, fit, withinWorkingRegions };
})();
