// The assembler's states, drawn like Figure 4 of the Dremel paper. A graph has nodes, which go
// from top to bottom, and edges between their indexes.

const isField = (states, {step, inside}) =>
  step === "open" ? states[inside].step === "close" : step !== "close";

function nodeOf({step, path}, label) {
  if (step === "stop") return {kind: "stop", label: "end of record"};
  return {kind: step === "open" || step === "close" ? "message" : "field", label, step, path};
}

// Every state, and every transition.
function wholeGraph(states) {
  const edges = states.flatMap((state, from) => {
    const {step, next, inside, occurs, r} = state;
    if (step === "stop") return [];
    if (step === "open") {
      const absent = occurs === "repeatedly" ? "no more" : "absent";
      return [{from, to: inside}, ...(occurs ? [{from, to: next, label: absent}] : [])];
    }
    if (next < from) return [{from, to: next, label: `${r}`}];
    return [{from, to: next}, ...(occurs === "repeatedly" ? [{from, to: from, label: `${r}`}] : [])];
  });
  return {nodes: states.map((state) => nodeOf(state, lastName(state.path))), edges};
}

// The same machine without the states that open and close messages: from each field, it follows
// the transitions to the field that comes next at each repetition level.
function paperGraph(states) {
  const fields = states.filter((state) => isField(states, state));
  const enter = (at) => {
    while (!isField(states, states[at])) {
      const {step, inside, next} = states[at];
      at = step === "open" ? inside : next < at ? states[next].next : next;
    }
    return fields.indexOf(states[at]);
  };
  const edges = fields.flatMap((field, from) => {
    if (field.step === "stop") return [];
    const isMessage = field.step === "open";
    const targets = new Map();
    if (!isMessage && field.occurs === "repeatedly") targets.set(field.r, from);
    let at = isMessage ? field.inside : field.next;
    while (states[at].step === "close") {
      const {next, r} = states[at];
      if (next < at) targets.set(r, enter(next));
      at = next < at ? states[next].next : next;
    }
    // The messages that are still open leave their levels to a later field.
    const later = states.filter((close, i) => close.step === "close" && i > at && close.next < at);
    for (const r of [0, ...later.map((close) => close.r)]) targets.set(r, enter(at));
    return [...new Set(targets.values())].map((to) => {
      const levels = [...targets.keys()].filter((r) => targets.get(r) === to);
      return {from, to, label: levels.sort((a, b) => a - b).join(",")};
    });
  });
  const nodes = fields.map((state) => nodeOf({...state, step: state.step === "stop" ? "stop" : null}, state.path));
  return {nodes, edges};
}

// Gives each edge the innermost lane in which it crosses no other. Returns how many there are.
function assignLanes(edges) {
  const length = ({from, to}) => Math.abs(to - from);
  const overlap = (a, b) => Math.min(a.from, a.to) <= Math.max(b.from, b.to) &&
    Math.min(b.from, b.to) <= Math.max(a.from, a.to);
  const placed = [];
  for (const edge of edges.toSorted((a, b) => length(a) - length(b))) {
    edge.lane = 1 + Math.max(0, ...placed.filter((other) => overlap(edge, other)).map(({lane}) => lane));
    placed.push(edge);
  }
  return Math.max(0, ...placed.map(({lane}) => lane));
}

// Repetitions go back on the left, and jumps ahead on the right.
function drawGraph({nodes, edges}, id) {
  const [CHARACTER, MOST_CHARACTERS, HEIGHT, GAP, LANE, RADIUS] = [7.3, 44, 26, 22, 24, 7];
  const clip = (text) => (text.length > MOST_CHARACTERS ? `…${text.slice(1 - MOST_CHARACTERS)}` : text);
  const textOf = ({label, step}) => `${clip(label)}${step ? `  ${step}` : ""}`;
  const width = 28 + CHARACTER * Math.max(...nodes.map((node) => textOf(node).length));
  const left = 14 + LANE * assignLanes(edges.filter(({from, to}) => to <= from));
  const right = left + width;
  const jumpLanes = assignLanes(edges.filter(({from, to}) => to > from + 1));
  let bottom = 0;
  for (const node of nodes) {
    node.y = bottom + GAP;
    bottom = node.bottom = node.y + HEIGHT;
  }
  const middle = left + width / 2;
  const arrow = (d) => svg("path", {d, "marker-end": `url(#${id}-arrow)`});

  function drawEdge({from, to, label = "", lane}) {
    const attributes = {class: to <= from ? "edge repeat" : "edge", "data-from": from, "data-to": to};
    if (to === from + 1) {
      return svg("g", attributes, arrow(`M${middle} ${nodes[from].bottom}V${nodes[to].y}`),
        svg("text", {x: middle + 9, y: nodes[from].bottom + GAP / 2}, label));
    }
    const [side, outward] = to <= from ? [left, -1] : [right, 1];
    const [x, y1, y2] = [side + outward * LANE * lane, nodes[from].y + HEIGHT - 6, nodes[to].y + 6];
    const [inner, turn] = [x - outward * RADIUS, Math.sign(y2 - y1) * RADIUS];
    const d = `M${side} ${y1}H${inner}Q${x} ${y1} ${x} ${y1 + turn}V${y2 - turn}Q${x} ${y2} ${inner} ${y2}H${side}`;
    const [labelX, labelY] = [x + outward * 9, (y1 + y2) / 2];
    const turned = outward > 0 ? {transform: `rotate(90 ${labelX} ${labelY})`} : {};
    return svg("g", attributes, arrow(d),
      svg("text", {x: labelX, y: labelY, "text-anchor": "middle", ...turned}, label));
  }

  function drawNode({kind, label, step, path, y, bottom}) {
    return svg("g", {class: `state ${kind}`},
      path && svg("title", {}, path),
      svg("rect", {x: left, y, width, height: bottom - y, rx: kind === "stop" ? HEIGHT / 2 : 6}),
      svg("text", {x: step ? left + 10 : middle, y: y + HEIGHT / 2, "text-anchor": step ? "start" : "middle"}, clip(label)),
      step && svg("text", {class: "step", x: right - 10, y: y + HEIGHT / 2, "text-anchor": "end"}, step));
  }

  return svg("svg", {id, width: right + LANE * jumpLanes + 18, height: bottom + 2},
    svg("marker", {id: `${id}-arrow`, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5.5, markerHeight: 5.5, orient: "auto"},
      svg("path", {d: "M0 0L8 4L0 8z"})),
    svg("g", {class: "start"}, arrow(`M${middle} 4V${GAP}`)),
    edges.map(drawEdge), nodes.map(drawNode));
}

function machineSection(file) {
  const figure = (title, caption, graph, id) =>
    html("figure", {}, html("h3", {}, title), html("figcaption", {}, caption),
      html("div", {}, drawGraph(graph, id)));
  return section("machine", "The assembler's state machine",
    `It rebuilds records from those columns, and is made anew for each page. This is page ${count(file.machine_page)}'s: ` +
      "what is absent there has no state, and what occurs exactly once has no loop.",
    html("div", {class: "machines"},
      figure("As in the paper", "A field writes a value, and its next repetition level picks the edge.",
        paperGraph(file.states), "paper"),
      figure("As it runs", "Messages are opened and closed by states of their own.",
        wholeGraph(file.states), "whole")),
    leavesNote(file));
}

