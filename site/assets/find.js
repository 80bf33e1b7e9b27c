// Ranks cases against a text. registry/lookup/matching.py does the same and says why; shared test vectors hold both.
"use strict";
window.reproFind = (() => {
  const MAX_TEXT_CHARACTERS = 2 ** 20;
  const LINE_CHARACTERS = 1000;
  const CONTINUATION_LINES = 4;
  const PHRASE_WORDS = 3;
  const PARTS_COMPARED = 20;
  const OTHER_IMPORTER_COSTS = 2;

  const ERROR = /\b(?:[A-Z]\w*Error|(?:[A-Z]\w*)?Exception): /;
  const FRAME = /\.py(?:", line |:)\d+,? in (?:\w+\.)*([\w<>]+)|\.py in (\w+)\(|Traceback \(most recent/g;
  const IDENTIFIER = /[A-Za-z]_|_[A-Za-z]|[a-z][A-Z]|[A-Za-z]\d|[a-z]\.[a-z]/;
  const RELEASE = /^(?:([a-z][a-z._ -]{0,40}?) ?(?:==?|@|[ -]) ?)?v?([0-9]+(?:\.[0-9]+)*(?:[a-z.+][a-z0-9.+]{0,20})?)$/;
  const RAISED = /^(?:\S+ )?(?:\w+\.)*(\w*(?:Error|Exception)): (.*)/;
  const VERSION_LINE = /^(?:(?:- )?`?[\w.-]+`?(?: version[^:]{0,12})?(?: ?==? ?|: | )v?\d+\.\w[\w.+!=-]*(?: \S+){0,2}|[\w.-]+ @ \S+|package version|[- ]+)$/i;
  const BEFORE_CLASS = /^(?:\[rank\d+\]: |E )?(?:\w+\.)*(?=\w*(?:Error|Exception): )/;
  const STANDARD_LIBRARY = /[/\\](?:importlib|ctypes)[/\\]/;
  const DOTTED = /[a-z0-9_]+(?:\.[a-z0-9_]+)*/g;
  const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;
  const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]/g;

  const distinct = (items) => [...new Set(items)];
  const stripped = (text) => text.replace(/^ | $/g, "");
  const printable = (text) => text.replace(/\r\n?/g, "\n").replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");

  function isSpecific(text) {
    const message = text.replace(new RegExp(ERROR, "g"), "").replaceAll("NoneType", "");
    return IDENTIFIER.test(message) || message.split(" ").length > 7;
  }

  const tells = (words) => words.some((word) => !reproWords.isStopWord(word) && !reproData.commonplace.includes(word));

  function originsIn(lines) {
    const found = new Map();
    let errors = 0;
    lines.forEach((line, number) => {
      if (line.includes(".py") && line.search(FRAME) >= 0 && !STANDARD_LIBRARY.test(line)) {
        const [path, source] = [line.includes("File ") || !number ? line : lines[number - 1] + line, lines[number + 1] ?? ""];
        found.set(errors, [path.split("-packages").at(-1), ERROR.test(source) ? "" : source]);
      } else if (ERROR.test(line)) errors += 1;
    });
    return [...found.values()];
  }

  function lastOpening(lines) {
    const [, name, message = ""] = RAISED.exec(lines.findLast((line) => RAISED.test(line)) ?? "") ?? [];
    const words = reproWords.wordsOf(message.split(". ")[0]);
    return words.length >= PHRASE_WORDS && tells(words) ? [name, words.join(" ")] : ["", ""];
  }

  class Pasted {
    constructor(text, isError) {
      const lines = printable(text.slice(-MAX_TEXT_CHARACTERS))
        .replace(/[\u2018\u2019]/g, "'")
        .split("\n")
        .map((line) => stripped(line.replace(/[ \t\xa0\u2500-\u257f]+/g, " ")))
        .filter(Boolean);
      this.whole = lines.join(" ");
      this.lowered = this.whole.toLowerCase();
      this.lines = lines.map((line) => line.slice(0, LINE_CHARACTERS));
      const frames = this.lines.flatMap((line) => [...line.matchAll(FRAME)]);
      this.hasTraceback = frames.length > 0;
      this.showsAnError = isError || this.hasTraceback || ERROR.test(this.whole);
      this.gist = lines.filter((line) => ERROR.test(line) || !VERSION_LINE.test(line)).map((line) => line.replace(BEFORE_CLASS, "")).join(" ");
      const said = reproWords.wordsOf(`${this.gist.slice(0, LINE_CHARACTERS)} `.replace(new RegExp(ERROR, "g"), ""));
      const isTelling = tells(said);
      const isShort = !this.hasTraceback && said.length < reproWords.MOST_WORDS_MENDED && this.gist.length <= LINE_CHARACTERS;
      this.mayMatchByWords = !this.showsAnError || (isShort && isTelling);
      this.mayBeAPart = this.gist.length >= 20 && this.gist.includes(" ") && isTelling;
      this.functions = new Set(frames.flatMap((frame) => frame.slice(1)));
      this.untyped = distinct(this.lines.filter((line) => !ERROR.test(line)));
      this.said = new Map();
      this.origins = originsIn(this.lines);
      [this.lastClass, this.opening] = lastOpening(this.lines);
    }

    errorMatch(clues) {
      const shown = clues.signs.flatMap((sign) => this.showings(sign));
      const { gist } = this;
      if (this.mayBeAPart && clues.messages.some((message) => message.includes(gist))) shown.push(gist);
      const shared = clues.functions.filter((name) => this.functions.has(name)).length;
      const placed = clues.functions.length && this.hasTraceback ? shared > 0 : this.lowered.includes(clues.module);
      if (!shown.length || !(placed || shown.some(isSpecific) || (shown.some(Boolean) && !this.hasTraceback))) return null;
      const isAnothers = !shared && this.aroseInAnother(clues);
      const score = (clues.messages.length ? 3 : 2) + Math.min(shared, 3) / 3 - (isAnothers ? OTHER_IMPORTER_COSTS : 0);
      const elsewhere = isAnothers || (clues.functions.length > 0 && [...this.functions].some(Boolean) && !shared);
      const isPointedAt = shared > 0 || (placed && gist.toLowerCase().includes(clues.module));
      const everyday = !isPointedAt && shown.every((part) => new RegExp(reproData.everyday_message, "i").test(part.replace(new RegExp(ERROR, "g"), "")));
      return { case: clues.id, basis: shared ? "error-and-place" : "error", score, elsewhere, everyday, shown: distinct(shown.filter(Boolean)).slice(0, PARTS_COMPARED) };
    }

    isQuotedBy({ phrase, signs }) {
      return this.opening && ` ${phrase} `.includes(` ${this.opening} `) && signs.some(({ types }) => types.includes(this.lastClass));
    }

    aroseInAnother({ importers, module }) {
      const isTheirs = ([path, source]) =>
        path.split(/[/\\" ]/).some((folder) => folder === module || importers.includes(folder)) || source.split(/\W/).some((word) => importers.includes(word));
      return importers.length > 0 && this.origins.length > 0 && !this.origins.some(isTheirs);
    }

    showings({ types, pattern }) {
      if (pattern === null) return types.filter((name) => this.messagesOf(name).length).map(() => "");
      const expression = new RegExp(pattern.source, pattern.ignore_case ? "is" : "s");
      const parts = (texts) => texts.map((text) => expression.exec(text)?.[0]).filter(Boolean);
      const found = parts(types.length ? types.flatMap((name) => this.messagesOf(name)) : this.lines);
      return found.length || !types.length ? found : parts(this.untyped).filter(isSpecific);
    }

    messagesOf(name) {
      if (!this.said.has(name)) {
        const named = new RegExp(`\\b${name.replace(/\W/g, "\\$&")}(?:: ?|$| \\()`);
        const messages = this.lines.flatMap((line, number) => {
          const found = named.exec(line);
          if (!found) return [];
          const rest = line.slice(found.index + found[0].length);
          return [rest, stripped([rest, ...this.lines.slice(number + 1, number + 1 + CONTINUATION_LINES)].join(" "))];
        });
        this.said.set(name, distinct(messages.map((message) => message.slice(0, LINE_CHARACTERS))));
      }
      return this.said.get(name);
    }
  }

  // As registry/lookup/fragments.py.
  function partOfAMessage({ gist }) {
    const asked = distinct(gist.toLowerCase().match(DOTTED)).filter((name) => !reproWords.isStopWord(name)).map((name) => {
      const parts = name.split(".");
      return { name, mendings: parts.flatMap((word, place) => reproWords.nearWords(word).flat().map((other) => [other, parts.with(place, other).join(".")])) };
    });
    return reproData.clues.flatMap(({ id, messages, headline }) => {
      const hasAll = (words) => asked.every(({ name, mendings }) => words.has(name) || mendings.some(([word, mended]) => words.has(mended) && headline.includes(word)));
      const said = messages.map((message) => new Set(message.toLowerCase().match(DOTTED))).filter((words) => words.size && hasAll(words));
      return said.length ? [{ case: id, basis: "words", score: Math.max(...said.map(({ size }) => asked.length / size)) }] : [];
    });
  }

  function byWords({ whole }) {
    const { wordsOf, termsOf, Words } = reproWords;
    const mended = reproWords.mended(wordsOf(whole));
    const scored = new Words(termsOf(mended.join(" "))).scores();
    const quotes = ({ messages }) => messages.some((message) => ` ${wordsOf(message).join(" ")} `.includes(` ${mended.join(" ")} `));
    const quoted = scored.filter(({ clues }) => mended.length >= PHRASE_WORDS && quotes(clues));
    return (quoted.length ? quoted : scored).map(({ clues, score }) => ({ case: clues.id, basis: "words", score }));
  }

  // The package, which may be empty, and the version, if the text is no more than a release of one of them.
  function releaseNamed(text, packages) {
    const [whole, spelt, version] = RELEASE.exec(text.trim().toLowerCase()) ?? [];
    if (!spelt) return version && (version.includes(".") || whole.startsWith("v")) ? ["", version] : null;
    const name = spelt.split(/[_. -]/).map(reproWords.usualWord).join("-");
    const meant = packages.includes(name) ? [name] : distinct(packages).filter((known) => known.endsWith(`-${name}`));
    return meant.length === 1 ? [meant[0], version] : null;
  }

  const rank = ({ score }) => Math.floor(score * 1e6 + 0.5);
  const byRank = (one, other) => rank(other) - rank(one) || (one.case < other.case ? -1 : 1);

  function areAlike(one, other) {
    const isSameMessage = one.shown.some((ours) => other.shown.some((theirs) => ours.includes(theirs) || theirs.includes(ours)));
    return isSameMessage && one.score === other.score && one.elsewhere === other.elsewhere;
  }

  function rankedErrors(errors, terms) {
    const [words, said] = [new reproWords.Words(terms), new Set(terms)];
    const plain = new Map(errors.map(([clues, match]) => [clues.id, match]));
    const named = new Map(errors.map(([clues]) => [clues.id, clues.names.filter((term) => said.has(term)).length]));
    const ranked = errors.map(([clues, match]) => ({ ...match, score: match.score + words.titleCoverage(clues) })).sort(byRank);
    const rivals = ranked.filter((match) => areAlike(plain.get(ranked[0].case), plain.get(match.case)));
    const most = Math.max(...rivals.map((match) => named.get(match.case)));
    const best = rivals.filter((match) => named.get(match.case) === most);
    return [...best.map((match) => ({ ...match, tied: best.length > 1 })), ...ranked.filter((match) => !best.includes(match))];
  }

  // Best first. `isError` is for a text that is known to be an error though it names no exception.
  function findMatches(text, isError = false) {
    const pasted = new Pasted(text, isError);
    if (releaseNamed(pasted.whole, reproData.cases.map((entry) => entry.package))) return [];
    const errors = reproData.clues.map((clues) => [clues, pasted.errorMatch(clues)]).filter(([, match]) => match);
    if (errors.length > 0) return rankedErrors(errors, reproWords.termsOf(pasted.whole));
    if (!pasted.showsAnError) return byWords(pasted).sort(byRank);
    const parts = pasted.mayMatchByWords ? partOfAMessage(pasted) : [];
    const quoting = reproData.clues.filter((clues) => pasted.isQuotedBy(clues)).map(({ id }) => ({ case: id, basis: "words", score: 1 }));
    return (parts.length ? parts : quoting).sort(byRank);
  }

  return { findMatches, releaseNamed, printable, gistOf: (text) => new Pasted(text, false).gist };
})();
