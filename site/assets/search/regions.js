// The failing regions of grids whose error is in a text. registry/lookup/grid_errors.py finds these, and also those
// whose message the text cuts short.
"use strict";
window.reproRegions = (() => {
  const { regions, patterns } = window.reproRegionData;
  const [MESSAGE_LINES, LINES_SOUGHT, LINE_CHARACTERS] = [40, 4000, 4000];

  const every = (name) => new RegExp(patterns[name][0], `${patterns[name][1]}g`);

  // As `_squeezed` in registry/lookup/wording.py.
  function squeezed(message) {
    const bare = message.replace(every("suggestion"), "").replace(every("aside"), "").replace(every("changeable"), (found, ...rest) => {
      const [{ path, address }, name] = [rest.at(-1), found.split(/[/\\]/).at(-1)];
      return path ? (/\w\.[A-Za-z]/.test(name) ? name : "") : address ? "" : found;
    });
    return bare.replace(every("quotes"), "").replace(/\s/g, "").toLowerCase().replace(/[.…]+$/, "");
  }

  // Each error with its class, the lines that its message may span, and the frames above it.
  function errorsIn(text) {
    const tidy = (line) => line.slice(0, LINE_CHARACTERS).replace(/[ \t\xa0\u2500-\u257f]+/g, " ").trim().replace(/^E /, "").replace(every("margin"), "").trim();
    const lines = reproFind.printable(text).split("\n").slice(-LINES_SOUGHT).map(tidy);
    let frames = [];
    return lines.flatMap((line, number) => {
      if (line.includes("Traceback (most recent")) frames = [];
      if (line.includes(".py")) frames = [...frames, ...[...line.matchAll(every("frame"))].map(([, path, name]) => [`.${path.replace(/[/\\]+/g, ".")}`, name])];
      return [...line.matchAll(/\b([a-z_]\w*(?:error|exception|warning)):/gi)].map((named) => {
        const shown = { type: named[1].toLowerCase(), lines: [line.slice(named.index + named[0].length), ...lines.slice(number + 1, number + MESSAGE_LINES)], frames };
        if (/^[\w.]*$/.test(line.slice(0, named.index))) frames = [];
        return shown;
      });
    });
  }

  function says({ lines }, message) {
    for (let count = 1; count <= lines.length; count++) {
      const wordings = [" ", ""].map((glue) => squeezed(lines.slice(0, count).join(glue)));
      if (wordings.includes(message)) return true;
      if (wordings[1].length > message.length + 300) break;
    }
    return false;
  }

  function agrees(shown, { type, message, is_distinctive, places }) {
    const isAt = ([path, name], [module, called]) => name === called && path.replace(/\.__init__$/, "").endsWith(`.${module}`);
    const { frames } = shown;
    const isPlaced = frames.length > 0 && places.some(([last, caller]) => isAt(frames.at(-1), last) && frames.some((frame) => isAt(frame, caller)));
    return shown.type === type.toLowerCase() && (isPlaced || is_distinctive === "anywhere" || (is_distinctive && !frames.length)) && says(shown, message);
  }

  function spans({ pairs }, pair) {
    const { order, isOlder } = window.reproVersions;
    return pair.every((version, side) => {
      const releases = pairs.map((both) => both.split(" ")[side]).sort(order);
      return !isOlder(version, releases[0]) && !isOlder(releases.at(-1), version);
    });
  }

  // `grids` are those of the packages that have `versions`, as the upgrade view has them.
  function regionsWithError(text, { versions, grids }) {
    const errors = errorsIn(text).slice(-200);
    const found = regions.filter((region) => errors.some((shown) => agrees(shown, region))).flatMap((region) => {
      const grid = grids.find(({ page }) => page === region.page);
      const standing = grid && reproPairs.standing(grid, versions);
      const isYours = Boolean(standing?.fails && standing.pairs.some((pair) => spans(region, pair)));
      const isFirm = isYours || new RegExp(...region.naming).test(reproFind.printable(text).replace(/[\s\u2500-\u257f]+/g, " "));
      return standing?.works ? [] : [{ ...region, isFirm, yours: isYours ? { ...standing, nearest: reproPairs.nearestWorking(standing, versions, grids) } : null }];
    });
    return found.sort((one, other) => !one.yours - !other.yours || other.isFirm - one.isFirm || other.pairs.length - one.pairs.length);
  }

  return { regionsWithError };
})();
