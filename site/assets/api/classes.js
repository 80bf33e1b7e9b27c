// Which class an error means, when it gives only a bare name. It mirrors registry/diagnosis/classes.py.
"use strict";
(() => {
  const api = window.reproApi;
  const { or, oneOf, hedged, steps, leafOf, providing, distinct } = api;
  const { not_subclasses: NOT_SUBCLASSES, usual_bases: USUAL_BASES, well_known_words: WELL_KNOWN_WORDS } = reproApiIndex;
  const FEW_CLASSES = 4;

  const underscores = (name) => name.replace(/^_+|_+$/g, "").split("_").length - 1;
  const isParticular = (name) => underscores(name) > 0;
  const isDefined = (timeline) => steps(timeline).some(({ key }) => key);
  const couldBeAnyones = (leaf) => api.isUpper(leaf[0]) && api.isLower(leaf.slice(1)) && !WELL_KNOWN_WORDS.includes(leaf);
  const memberSpelt = (situation, pkg, member) => situation.spelt(member, pkg.namedKeys(member).filter((key) => key.isMember).map((key) => key.leaf));

  function definitionsNamed(situation, spelling, kind) {
    const leaf = leafOf(spelling);
    const isPlaced = spelling.includes(".") || (NOT_SUBCLASSES.includes(leaf.toLowerCase()) && leaf.toLowerCase() !== "module");
    const found = (isPlaced ? [providing(spelling)].filter(Boolean) : api.packagesFor(leaf)).flatMap((pkg) => {
      const timeline = api.definitionTimeline(pkg, situation.spelt(leaf, pkg.namedKeys(leaf).map((key) => key.leaf)), kind);
      return isDefined(timeline) ? [{ pkg, name: api.publicName(pkg, timeline), timeline }] : [];
    });
    return or(found.filter(({ name }) => !api.parentOf(name).includes("._")), found);
  }

  function amongNamesakes(found, situation, asked, account) {
    const inTraceback = found.filter(({ pkg }) => situation.frames.some(({ top }) => pkg.modules.includes(top)));
    const installed = found.filter(({ pkg }) => situation.versions.has(pkg.name) && situation.versions.size > found.length);
    const likeliest = [found, inTraceback, installed].find((items) => items.length === 1)?.[0];
    const asksItself = [...(situation.lastFrame?.source ?? "").matchAll(/\bself\.(\w+)/g)].some(([, name]) => name === asked);
    const isWeak = !inTraceback.length && (asksItself || (!isParticular(asked) && found.every(({ name }) => couldBeAnyones(leafOf(name)))));
    if (isWeak && situation.lastFrame?.top) return [];
    if (likeliest && (found.length === 1 || !isParticular(asked))) return account(likeliest).map((blame) => hedged(blame, !isWeak));
    const accounts = found.map(account).filter((blames) => blames.length);
    if (accounts.length && !oneOf(accounts).length) situation.notes.push(`The name is ambiguous: it may mean ${found.map(({ name }) => name).join(" or ")}.`);
    return oneOf(accounts).map((blame) => hedged(blame, isParticular(asked) && !isWeak));
  }

  function likelyBases({ lastFrame: frame }, spelling, member) {
    if (NOT_SUBCLASSES.includes(spelling.toLowerCase()) || spelling.includes(".")) return [];
    let names = USUAL_BASES.filter(([pattern]) => new RegExp(`^(?:${pattern})$`, "i").test(spelling)).map(([, base]) => base);
    if (frame?.function && frame.source.includes("self.")) {
      const methods = (providing(frame.module)?.keys(frame.function) ?? []).filter((key) => key.isMember && key.module === frame.module);
      const holders = distinct(methods.map((key) => key.holder.dotted));
      if (holders.length === 1) names = holders;
    }
    if (!names.length && underscores(member) > 1) {
      const keys = api.packagesFor(member).flatMap((pkg) => pkg.namedKeys(member)).filter((key) => key.isMember && key.leaf === member);
      names = [...USUAL_BASES.map(([, base]) => base), ...(keys.length <= FEW_CLASSES ? keys.map((key) => key.holder.dotted) : [])];
    }
    return distinct(names).flatMap(classNamed);
  }

  function classNamed(dotted) {
    const pkg = providing(dotted);
    const timeline = pkg && api.nameTimeline(pkg, dotted);
    if (!pkg || !isDefined(timeline)) return [];
    const name = api.publicName(pkg, timeline);
    return [{ pkg, name: leafOf(name) === leafOf(dotted) ? name : dotted, timeline }];
  }

  function foreignBases({ pkg, timeline }) {
    const bases = [...timeline].flatMap(([version, { key, kind }]) => (key && kind === "class" ? pkg.surface(version).lineage(key).foreign : []));
    return distinct(bases).flatMap(classNamed);
  }

  Object.assign(api, { underscores, isParticular, memberSpelt, definitionsNamed, amongNamesakes, likelyBases, classNamed, foreignBases });
})();
