// Messages that a release began to raise. It mirrors registry/diagnosis/raised.py and registry/api/fingerprints.py.
"use strict";
(() => {
  const api = window.reproApi;
  const { steps, key } = api;
  const [CHUNK, DIGITS, MOST_CHUNKS, ENOUGH_WHEN_CUT, LONGEST_TEXT] = [16, 6, 10, 4, 4000];
  const [LEAST_SHARE, DAYS_BEHIND, DAYS_BEHIND_IF_UNSTATED] = [0.4, 365, 3 * 365];
  const OS_ERRORS = ["oserror", "environmenterror", "ioerror"];

  // The first digits of its CRC-32.
  function hashOf(chunk) {
    let sum = -1;
    for (const letter of chunk) {
      sum ^= letter.charCodeAt(0);
      for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
    }
    return (~sum >>> 0).toString(16).padStart(8, "0").slice(0, DIGITS);
  }

  class PastedMessage {
    constructor(text) {
      const letters = text.slice(0, LONGEST_TEXT).toLowerCase().replace(/[^a-z0-9]+/g, "");
      this.length = letters.length;
      this.ends = new Map();
      for (let end = CHUNK; end <= letters.length; end++) this.ends.set(hashOf(letters.slice(end - CHUNK, end)), end);
    }

    has(hashes, place) {
      return this.ends.has(hashes.substr(place * DIGITS, DIGITS));
    }

    chunksShared(leaf) {
      return leaf.slice(1).match(/.{6}/g).filter((digits) => this.ends.has(digits)).length;
    }

    isOf(leaf) {
      const hashes = leaf.slice(1).match(/.{6}/g);
      const cut = hashes.findIndex((digits) => !this.ends.has(digits));
      const matches = cut < 0 || (cut >= ENOUGH_WHEN_CUT && this.length - this.ends.get(hashes[cut - 1]) < CHUNK);
      return matches && (this.chunksShared(leaf) * CHUNK) / Math.min(this.length, MOST_CHUNKS * CHUNK) >= LEAST_SHARE;
    }
  }

  function candidates(raised, pasted, situation) {
    const packages = pasted.ends.size ? api.packages.filter((pkg) => !situation.frames.length || situation.endsIn(pkg)) : [];
    const openings = api.pieces(packages.map(({ name }) => `${name}/openings`));
    const isSameType = ({ text }) => {
      const names = [raised.exception.toLowerCase(), text.toLowerCase()];
      return !raised.exception || names[0] === names[1] || names.every((name) => OS_ERRORS.includes(name));
    };
    return packages.flatMap((pkg, place) => {
      if (!openings[place].some((opening) => pasted.has(opening, 0) && pasted.has(opening, 1))) return [];
      const similar = [...pkg.timelinesOn("messages", (line) => pasted.has(line.slice(1), 0) || pasted.has(line.slice(1), 1))];
      const same = similar.filter(([{ leaf }, timeline]) => pasted.isOf(leaf) && steps(timeline).some(isSameType));
      return same.length ? [{ pkg, similar, same }] : [];
    });
  }

  function isNewBehaviour({ pkg, similar }, places, pasted, before, at) {
    const went = (timeline) => timeline.has(before) && !timeline.has(at);
    if (similar.some(([{ leaf }, timeline]) => went(timeline) && pasted.chunksShared(leaf) > 1)) return false;
    const owners = places.slice(0, 20).map(([{ owner }]) => `\t${owner}\t`);
    for (const [{ owner }, timeline] of pkg.timelinesOn("messages", (line) => owners.some((wanted) => line.includes(wanted)))) {
      if (went(timeline) && places.some(([place, own]) => place.owner === owner && own.get(at).text === timeline.get(before).text)) return false;
    }
    return places.some(([{ owner }, timeline]) => {
      const { holder } = key("", owner);
      const place = holder.isModule || holder.isMember ? holder : holder.holder;
      return !timeline.get(at).flags.includes("rewraps") && pkg.timeline(place).has(before) && !place.leaf.startsWith("__getattr");
    });
  }

  function newMessage(raised, situation) {
    const pasted = new PastedMessage(raised.message);
    const matching = candidates(raised, pasted, situation);
    if (matching.length !== 1) return [];
    const [{ pkg, same }] = matching;
    const isPrivate = same.every(([{ module }]) => module.includes("._") && module !== situation.lastFrame?.module);
    if (isPrivate && pkg.keys("_C").some((named) => named.isModule)) return [];
    const fits = new Map(pkg.versions.map((version) => [version, same.some(([, timeline]) => timeline.has(version)) ? "fails" : "works"]));
    const stated = situation.stated(pkg);
    const stretches = api.failingStretches(fits).filter(({ versions }) => !stated.length || api.overlap(stated, versions));
    if (!stretches.length || !steps(fits).includes("works")) return [];
    const { versions, worked, worksAgain } = stretches.at(-1);
    const [at] = versions;
    const places = same.filter(([, timeline]) => timeline.has(at));
    const tellsOfChange = api.pattern("of_a_change").test(raised.message);
    const isOldCheck = !tellsOfChange && pkg.daysBetween(at, stated[0]) > (stated.length ? DAYS_BEHIND : DAYS_BEHIND_IF_UNSTATED);
    if (!worked || isOldCheck || !isNewBehaviour(matching[0], places, pasted, worked, at)) {
      situation.notes.push(`${pkg.name} ${api.span(versions)} can raise this message, but reading shows no change that causes it.`);
      return [];
    }
    const pin = api.pinFor(pkg, fits, worked);
    const advice = [`Do what the message says${tellsOfChange ? ", or" : ". If the same code worked before,"} hold ${pin}.`];
    if (worksAgain) advice.push(`${pkg.name} ${worksAgain} no longer raises it in these words.`);
    const made = api.change(pkg, places[0][0].owner.replace(":", "."), "message", at, worked);
    return [api.hedged(api.blame(made, `${pkg.name} began to raise this message in ${at}`, false, pin, { advice }), stretches.length === 1 && tellsOfChange)];
  }

  api.newMessage = newMessage;
})();
