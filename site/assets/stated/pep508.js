// Requirements and markers as people write them (PEP 508). In Python, the `packaging` library does this.
"use strict";
((stated) => {
  const { parse, meets } = window.reproVersions;
  const REQUIREMENT = /^([a-z0-9](?:[\w.-]*\w)?)\s*(?:\[([^\]]*)\]\s*)?(?:@\s*(\S+)(?:\s+;(.*))?|(\([^()]*\)\s*|[<>=!~][^;]*)?(?:;(.*))?)$/i;
  const EXTRAS = /^\s*(?:[a-z0-9][\w.-]*\b\s*(?:,\s*[a-z0-9][\w.-]*\b\s*)*)?$/i;
  const TOKEN = /'[^']*'|"[^"]*"|===|[<>=!~]=|not\s+in\b|[\w.]+|\S/g;
  const OPERATOR = /^(===|[<>=!~]=|[<>]|in|not\s+in)$/;
  const VERSION_VARIABLE = /^(python|python_full|implementation)_version$/;
  // The browser may be on another machine than the environment, so markers are settled for the platform of the results.
  const PLATFORM = {
    sys_platform: "linux", platform_system: "Linux", os_name: "posix", platform_machine: "x86_64", platform_release: "", platform_version: "",
    implementation_name: "cpython", platform_python_implementation: "CPython", python_implementation: "CPython", extra: "",
  };
  const UNSETTLED = ["extras", "dependency_groups"];

  function isClause(clause) {
    const [, operator, text, wildcard] = /^(===|[<>=!~]=|[<>])(\S+?)(\.\*)?$/.exec(clause) ?? [];
    const version = parse(text);
    if (operator === "===" || !version) return operator === "===";
    if (operator === "==" || operator === "!=") return !wildcard || /^v?[\d.!]+$/.test(text);
    return !wildcard && !text.includes("+") && (operator !== "~=" || version.release.length > 1);
  }

  // Null if it is no specifier.
  function clausesOf(text) {
    const clauses = text.split(",").map((clause) => clause.trim().replace(/^([<>=!~]+)\s+/, "$1")).filter(Boolean);
    return clauses.every(isClause) ? clauses : null;
  }

  function holds(left, operator, right, isVersion) {
    if (operator.endsWith("in")) return right.includes(left) === (operator === "in");
    if (isVersion && isClause(operator + right)) return parse(left) !== null && meets(parse(left), { clauses: [operator + right] });
    return operator.includes("=") && (left === right) !== (operator === "!=");
  }

  // A function from a minor version of Python to whether the marker holds there. Throws if it is no marker.
  function markerOf(text) {
    const tokens = text.match(TOKEN) ?? [];
    let place = 0;
    const take = (wanted) => tokens[place] === wanted && ++place;
    const expect = (isThere) => {
      if (!isThere) throw new SyntaxError(`${text} is no marker`);
    };

    function operand(token = "") {
      if (/^['"]./.test(token)) return () => token.slice(1, -1);
      const name = token.replace(".", "_");
      expect(VERSION_VARIABLE.test(name) || Object.hasOwn(PLATFORM, name) || UNSETTLED.includes(name));
      return (python) => (name === "python_version" ? python : VERSION_VARIABLE.test(name) ? `${python}.99` : PLATFORM[name]);
    }

    function comparison() {
      if (take("(")) {
        const inner = either();
        expect(take(")"));
        return inner;
      }
      const [one, operator, other] = tokens.slice(place, (place += 3));
      expect(OPERATOR.test(operator));
      const [left, right] = [operand(one), operand(other)];
      if (UNSETTLED.includes(one) || UNSETTLED.includes(other)) return () => true;
      return (python) => holds(left(python), operator, right(python), VERSION_VARIABLE.test(one) || VERSION_VARIABLE.test(other));
    }

    const joined = (word, part, quantifier) => () => {
      const parts = [part()];
      while (take(word)) parts.push(part());
      return (python) => parts[quantifier]((holds) => holds(python));
    };
    const either = joined("or", joined("and", comparison, "every"), "some");
    const marker = either();
    expect(place === tokens.length);
    return marker;
  }

  // Null if it is no requirement.
  function requirementOf(text) {
    const [, name, extras = "", url, urlMarker, specifier = "", marker = urlMarker] = REQUIREMENT.exec(text.trim()) ?? [];
    const clauses = clausesOf(specifier.replace(/^\(|\)\s*$/g, ""));
    if (!name || !clauses || !EXTRAS.test(extras)) return null;
    try {
      return { name, url, clauses, marker: marker !== undefined && markerOf(marker) };
    } catch {
      return null;
    }
  }

  Object.assign(stated, { clausesOf, markerOf, requirementOf });
})(window.reproStated);
