// Ranks cases against a text. registry/lookup/matching.py does the same and says why; shared test vectors hold both.
"use strict";
window.reproFind = (() => {
  const MAX_TEXT_CHARACTERS = 2 ** 20;
  const LINE_CHARACTERS = 1000;
  const CONTINUATION_LINES = 4;
  const SHORT_QUERY_TERMS = 10;
  const WINDOW_TERMS = 50;
  const QUERY_COVERAGE = 0.7;
  const TITLE_COVERAGE = 0.72;
  const NEAR_BEST = 0.85;
  const LONGEST_WORD = 60;

  const ERROR = /\b(?:[A-Z]\w*Error|(?:[A-Z]\w*)?Exception): /;
  const FRAME = /\.py(?:", line |:)\d+,? in (?:\w+\.)*([\w<>]+)|\.py in (\w+)\(|Traceback \(most recent/g;
  const IDENTIFIER = /[A-Za-z]_|_[A-Za-z]|[a-z][A-Z]|[A-Za-z]\d|[a-z]\.[a-z]/;
  const ENDING = /(?<=[a-z]{3})(?:ations?|ing|e[ds]?|(?<!s)s)$/;
  const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;
  const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]/g;

  const distinct = (items) => [...new Set(items)];
  const stripped = (text) => text.replace(/^ | $/g, "");

  function termsOf(text, stopWords) {
    return (text.toLowerCase().match(/[0-9]+\.[0-9]+|[a-z0-9_]+/g) ?? []).flatMap((word) => {
      const parts = (word.length <= LONGEST_WORD && word.match(/[a-z]{2,}/g)) || [];
      const stems = parts.filter((part) => !stopWords.has(part)).map((part) => part.replace(ENDING, "").replace(/iz$/, "is"));
      return word.includes(".") || (parts.length && parts[0] !== word) ? [word, ...stems] : stems;
    });
  }

  function isSpecific(text) {
    const message = text.replace(new RegExp(ERROR, "g"), "").replaceAll("NoneType", "");
    return IDENTIFIER.test(message) || message.split(" ").length > 7;
  }

  class Pasted {
    constructor(text) {
      const lines = text
        .slice(-MAX_TEXT_CHARACTERS)
        .replace(/\r\n?/g, "\n")
        .replace(ESCAPE_SEQUENCE, "")
        .replace(CONTROL, "")
        .replace(/[\u2018\u2019]/g, "'")
        .split("\n")
        .map((line) => stripped(line.replace(/[ \t\xa0\u2500-\u257f]+/g, " ")))
        .filter(Boolean);
      this.whole = lines.join(" ");
      this.lowered = this.whole.toLowerCase();
      this.lines = lines.map((line) => line.slice(0, LINE_CHARACTERS));
      const frames = this.lines.flatMap((line) => [...line.matchAll(FRAME)]);
      this.hasTraceback = frames.length > 0;
      this.functions = new Set(frames.flatMap((frame) => frame.slice(1)));
      this.untyped = distinct(this.lines.filter((line) => !ERROR.test(line)));
      this.said = new Map();
    }

    errorMatch(clues) {
      const shown = clues.signs.flatMap((sign) => this.showings(sign));
      const { whole } = this;
      if (whole.length >= 20 && whole.includes(" ") && clues.messages.some((each) => each.includes(whole))) shown.push(whole);
      const shared = clues.functions.filter((name) => this.functions.has(name)).length;
      const placed = clues.functions.length && this.hasTraceback ? shared > 0 : this.lowered.includes(clues.module);
      if (!shown.length || !(placed || shown.some(isSpecific) || (shown.some(Boolean) && !this.hasTraceback))) return null;
      const score = (clues.messages.length ? 3 : 2) + Math.min(shared, 3) / 3;
      const elsewhere = clues.functions.length > 0 && [...this.functions].some(Boolean) && !shared;
      return { case: clues.id, basis: shared ? "error-and-place" : "error", score, elsewhere };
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

  const beginsAny = (term, terms) => terms.some((each) => each === term || (term.length >= 3 && each.startsWith(term)));

  class Words {
    constructor(terms, cases) {
      this.counts = new Map();
      for (const { title, names, body } of cases) {
        for (const term of new Set([...title, ...names, ...body])) this.counts.set(term, (this.counts.get(term) ?? 0) + 1);
      }
      this.cases = cases.length;
      this.all = new Set(terms);
      this.query = [...this.all].filter((term) => this.counts.has(term) || /^[a-z]+$/.test(term)).sort();
      this.isReport = this.query.length > SHORT_QUERY_TERMS;
      this.windows = [];
      for (let start = 0; start < terms.length; start += WINDOW_TERMS / 2) {
        this.windows.push(new Set(terms.slice(start, start + WINDOW_TERMS)));
      }
    }

    score(clues) {
      const coverage = this.titleCoverage(clues);
      const saysTitle = coverage >= TITLE_COVERAGE && clues.title.filter((term) => this.all.has(term)).length >= 3;
      if (this.isReport) return saysTitle ? coverage : 0;
      const heading = [...clues.title, ...clues.names];
      const anywhere = this.share(this.query, (term) => beginsAny(term, [...heading, ...clues.body]));
      if (anywhere < QUERY_COVERAGE && !saysTitle) return 0;
      return anywhere + this.share(this.query, (term) => beginsAny(term, heading)) + coverage;
    }

    titleCoverage({ title }) {
      const together = this.windows.reduce((best, near) => Math.max(best, this.share(title, (term) => near.has(term))), 0);
      return (together + this.share(title, (term) => this.all.has(term))) / 2;
    }

    share(terms, present) {
      let [total, found] = [0, 0];
      for (const term of terms) {
        const weight = Math.log(1 + this.cases / (this.counts.get(term) ?? 1));
        total += weight;
        found += present(term) ? weight : 0;
      }
      return total ? found / total : 0;
    }
  }

  // Best first.
  function findMatches(text, data) {
    const pasted = new Pasted(text);
    const words = new Words(termsOf(pasted.whole, new Set(data.stop_words)), data.clues);
    let matches = data.clues.flatMap((clues) => {
      const match = pasted.errorMatch(clues);
      return match ? [{ ...match, score: match.score + words.titleCoverage(clues) }] : [];
    });
    if (!matches.length && !pasted.hasTraceback && !ERROR.test(pasted.whole)) {
      matches = data.clues.map((clues) => ({ case: clues.id, basis: "words", score: words.score(clues) })).filter((each) => each.score);
      const best = Math.max(0, ...matches.map(({ score }) => score));
      if (words.isReport) matches = matches.filter(({ score }) => score >= best * NEAR_BEST);
    }
    const rank = ({ score }) => Math.floor(score * 1e6 + 0.5);
    return matches.sort((one, other) => rank(other) - rank(one) || (one.case < other.case ? -1 : 1));
  }

  return { findMatches };
})();
