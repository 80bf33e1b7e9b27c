// Follows a name through one release. It mirrors surface.py and signatures.py in registry/api/, which say why.
"use strict";
(() => {
  const api = window.reproApi;
  const { partition, headOf, parentOf, distinct, order, moduleKey } = api;
  const MAX_DEPTH = 40;
  const STANDARD_BASES = new Map(Object.entries(reproApiIndex.standard_bases));

  const found = (presence, more) => ({ presence, key: null, fact: null, kind: "", why: "", foreign: [], ownerless: false, flags: [], ...more });
  const unknown = (why, more) => found("unknown", { why, ...more });
  const ABSENT = found("absent");
  const isCertain = ({ presence }) => presence === "present" || presence === "absent";
  const isMissing = ({ presence }) => presence === "absent" || presence === "undeclared";
  const globbed = api.remembered((glob) => new RegExp(`^${glob.replace(/[^\w*?]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".")}$`));
  const unreadBases = ({ foreign }) => foreign.filter((base) => !STANDARD_BASES.has(base));
  const withoutOwner = (owner) => (owner.presence === "absent" ? found("absent", { ownerless: true }) : unknown(owner.why));

  function signature(parameters, { anyPositional = false, anyKeyword = false, takes = [], oldKeywords = [], foreignBases = [] }) {
    const names = (wanted) => parameters.filter(wanted).map(({ name }) => name);
    const keywords = new Set([...names((parameter) => parameter.byKeyword), ...takes, ...oldKeywords.map(([name]) => name)]);
    const positional = parameters.filter((parameter) => parameter.byPosition);
    return { parameters, anyPositional, anyKeyword, oldKeywords, foreignBases, keywords, positional, required: new Set(names((parameter) => parameter.required)) };
  }

  function parseSignature(text, more) {
    const words = text ? text.split(",") : [];
    let [byKeyword, byPosition] = [!words.includes("/"), true];
    const parameters = [];
    for (const word of words) {
      if (word === "/") byKeyword = true;
      else if (word.startsWith("*")) byPosition = false;
      else parameters.push({ name: word.replace(/=$/, ""), required: !word.endsWith("="), byPosition, byKeyword });
    }
    return signature(parameters, { anyPositional: words.some((word) => /^\*\w/.test(word)), anyKeyword: words.some((word) => word.startsWith("**")), ...more });
  }

  function undeclared(owners, leaf) {
    for (const [key, fact] of owners) {
      if (fact.dynamic === "unread") return unknown(fact.text);
      if (fact.serves.some((glob) => !glob.includes(".") && globbed(glob).test(leaf))) return found("hinted", { why: `${key.dotted} may make ${leaf} as it runs` });
    }
    const dynamic = owners.filter(([, fact]) => fact.dynamic);
    if (!dynamic.length) return ABSENT;
    const [[key, fact]] = dynamic.sort(([a, one], [b, other]) => order(one.dynamic, other.dynamic) || order(a.leaf, b.leaf) || order(a.owner, b.owner));
    return found("undeclared", { why: reproApiIndex.why_dynamic[fact.dynamic].replace("{}", key.dotted), flags: [fact.dynamic] });
  }

  class Surface {
    constructor(factOf) {
      this.factOf = factOf;
      this.lineages = new Map();
    }

    find(dotted) {
      const parts = dotted.split(".");
      let inside = parts.length - 1;
      while (inside > 1 && !this.factOf(moduleKey(parts.slice(0, inside).join(".")))) inside--;
      inside ||= 1;
      return parts.slice(inside).reduce((owner, leaf) => this.inside(owner, leaf), this.module(parts.slice(0, inside).join(".")));
    }

    module(name) {
      const here = this.at(moduleKey(name));
      if (here) return here;
      const [parent, top] = [parentOf(name), this.factOf(moduleKey(headOf(name)))];
      if (top?.serves.some((glob) => glob.includes(".") && globbed(glob).test(name))) return found("hinted", { why: `the package may register ${name} as it runs` });
      const above = parent ? this.module(parent) : ABSENT;
      if (above.fact?.dynamic === "compiled") return found("undeclared", { why: `${parent} is compiled` });
      return above.fact ? ABSENT : withoutOwner(above);
    }

    at(key) {
      const fact = this.factOf(key);
      return fact && found("present", { key, fact, kind: fact.kind, flags: fact.flags });
    }

    inside(owner, leaf, seen = []) {
      if (!owner.key || !owner.fact) return withoutOwner(owner);
      if (owner.kind !== "module" && owner.kind !== "class") {
        return unknown(`${owner.key.dotted} ${owner.foreign.length ? `comes from ${owner.foreign[0]}` : "is made as the package runs"}`);
      }
      const inner = owner.kind === "module" ? this.inModule(owner, leaf, seen) : this.inClasses(this.lineage(owner.key), leaf, seen);
      return { ...inner, flags: [...inner.flags, ...owner.flags] };
    }

    follow(target, module, seen = []) {
      const [named, path] = partition(target, ":");
      const source = named || module;
      if (!this.factOf(moduleKey(headOf(source)))) return unknown("", { foreign: [`${source}.${path}`.replace(/\.$/, "")] });
      const step = (here, leaf) =>
        here.foreign.length && ["alias", ""].includes(here.kind) ? { ...here, foreign: [`${here.foreign[0]}.${leaf}`] } : this.inside(here, leaf, seen);
      return (path ? path.split(".") : []).reduce(step, this.module(source));
    }

    lineage(key, depth = 0) {
      const fact = this.factOf(key);
      if (!fact || this.lineages.has(key)) return this.lineages.get(key) ?? { classes: [], foreign: [] };
      const [keys, foreign] = [[key], []];
      this.lineages.set(key, { classes: [], foreign: ["?"] });
      try {
        for (const name of fact.bases) {
          const base = this.follow(`:${name}`, key.module);
          const inherited = base.key && base.kind === "class" && depth < MAX_DEPTH ? this.lineage(base.key, depth + 1) : null;
          keys.push(...(inherited?.classes ?? []).map(([base]) => base));
          foreign.push(...(inherited?.foreign ?? (base.foreign.length ? base.foreign : [reproApiIndex.builtins.includes(name) ? `builtins.${name}` : "?"])));
        }
      } finally {
        this.lineages.delete(key); // A piece may have been missing.
      }
      const classes = distinct(keys.reverse()).reverse().map((base) => [base, this.factOf(base)]);
      return this.lineages.set(key, { classes, foreign: distinct(foreign) }).get(key);
    }

    signature({ key, fact, kind }) {
      if (key && kind === "class") return this.constructorOf(this.lineage(key));
      return kind === "function" && fact.parameters !== null ? parseSignature(fact.parameters, { takes: fact.takes, oldKeywords: fact.old_keywords }) : null;
    }

    constructorOf(lineage) {
      const foreignBases = unreadBases(lineage);
      for (const [place, [key, fact]] of lineage.classes.entries()) {
        const written = this.at(key.inner("__init__"));
        if (written) return this.signature(written);
        const inherited = lineage.classes.slice(place).map(([, other]) => other).reverse();
        if (inherited.some(({ flags }) => flags.includes("remakes"))) return null;
        if (fact.parameters !== null) {
          const fields = new Map(inherited.flatMap(({ parameters }) => parseSignature(parameters).parameters.map((field) => [field.name, field])));
          const self = { name: "self", required: true, byPosition: true, byKeyword: false };
          const parameters = [self, ...[...fields.values()].sort((one, other) => other.byPosition - one.byPosition)];
          return signature(parameters, { oldKeywords: inherited.flatMap((other) => other.old_keywords), foreignBases });
        }
        if (place < lineage.classes.length - 1 && foreignBases.length && fact.bases.length > 1) return null;
      }
      return null;
    }

    inModule({ key: module, fact }, leaf, seen) {
      const key = module.inner(leaf);
      const declared = !seen.includes(key) && this.at(key);
      if (declared) return this.followed(declared, seen);
      const submodule = this.module(key.dotted);
      if (!isMissing(submodule)) return submodule;
      if (reproApiIndex.of_every_module.includes(leaf)) return unknown(`Python itself may set ${leaf}`);
      return fact.dynamic === "compiled" && fact.flags.includes("stub") ? ABSENT : undeclared([[module, fact]], leaf);
    }

    inClasses(lineage, leaf, seen) {
      const declared = lineage.classes.map(([key]) => this.at(key.inner(leaf))).filter(Boolean);
      if (declared.length) return this.followed(declared.find(({ kind }) => kind !== "attribute") ?? declared[0], seen);
      const standard = [reproApiIndex.of_every_class, ...lineage.foreign.map((base) => STANDARD_BASES.get(base) ?? [])];
      if (standard.some((members) => members.includes(leaf))) return unknown(`Python's own classes have ${leaf} too`);
      return { ...undeclared(lineage.classes, leaf), foreign: unreadBases(lineage) };
    }

    followed(declared, seen) {
      const { key, kind, fact } = declared;
      if (kind === "maybe") return found("hinted", { why: `${key.holder.dotted} may make ${key.leaf} as it runs` });
      if (kind !== "alias") return declared;
      if (seen.includes(key) || seen.length > MAX_DEPTH) return unknown(`the imports of ${key.dotted} go round in a circle`);
      const target = this.follow(fact.text.endsWith(":") ? fact.text + key.leaf : fact.text, key.module, [...seen, key]);
      if (target.presence === "present") return { ...target, flags: [...target.flags, ...declared.flags] };
      if (target.presence === "absent" && !target.foreign.length && !fact.text.startsWith(":")) {
        return unknown(`${key.module} imports ${key.leaf} from where it is not found`);
      }
      return { ...declared, foreign: target.presence === "unknown" ? target.foreign : [] };
    }
  }

  Object.assign(api, { Surface, found, unknown, ABSENT, isCertain, isMissing, unreadBases, parseSignature });
})();
