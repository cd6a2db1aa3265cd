package onnx

import "slices"

// planner turns a graph into steps.
type planner struct {
	*graph
	op      string // the operator at hand, for messages
	model   *Model
	slots   map[string]int
	readers map[string]int
	chains  map[string]*chain // by the value that each now ends in
}

func (p *planner) plan() *Model {
	p.inputs = slices.DeleteFunc(p.inputs, func(port Port) bool { return p.constants[port.Name] != nil })
	require(len(p.inputs) == 1, "it has %d inputs, where one image is expected", len(p.inputs))
	p.model = &Model{Input: p.inputs[0], Outputs: p.outputs, constants: []*Tensor{nil, nil}}
	p.slots = map[string]int{p.inputs[0].Name: 0, "": 1} // an empty name stands for an optional input left out
	p.chains = map[string]*chain{}
	p.foldConstants()
	p.countReaders()
	for _, n := range p.nodes {
		p.op = n.op
		p.add(n)
	}
	p.op = ""
	for _, port := range p.outputs {
		p.model.results = append(p.model.results, p.slot(port.Name))
	}
	for _, c := range p.chains {
		c.pack()
	}
	p.markExpiry()
	p.model.ScalesInput = p.scalesInput()
	return p.model
}

// known returns a node's inputs, with nil for those that are left out or computed later.
func (p *planner) known(n *node) (in []*Tensor, missing int) {
	for _, name := range n.inputs {
		in = append(in, p.constants[name])
		if name != "" && p.constants[name] == nil {
			missing++
		}
	}
	return in, missing
}

func (p *planner) foldConstants() {
	w := &workspace{}
	p.nodes = slices.DeleteFunc(p.nodes, func(n *node) bool {
		p.op = n.op
		in, missing := p.known(n)
		if missing > 0 || operators[n.op] == nil {
			return false
		}
		p.constants[n.output] = operators[n.op](w, n, in)
		return true
	})
}

func (p *planner) countReaders() {
	p.readers = map[string]int{}
	for _, n := range p.nodes {
		for _, name := range n.inputs {
			p.readers[name]++
		}
	}
	for _, port := range p.outputs {
		p.readers[port.Name]++
	}
}

// add puts a node at the end of the chain that feeds it alone, if it can, and otherwise gives it a step.
func (p *planner) add(n *node) {
	in, missing := p.known(n)
	weighted := missing == 1 && in[0] == nil // all but the first input are constants
	var l *layer
	if makeLayer := layerMakers[n.op]; makeLayer != nil {
		require(weighted, "its weights must be constants")
		l = makeLayer(n, in)
	}
	source := n.inputs[0]
	switch c := p.chains[source]; {
	case c != nil && p.readers[source] == 1 && weighted && c.extend(n, in, l):
		delete(p.chains, source)
		p.chains[n.output], p.slots[n.output] = c, p.slots[source]
	case l != nil:
		p.chains[n.output] = &chain{[]*layer{l}}
		p.addStep(n, p.chains[n.output].run, n.inputs[:1])
	default:
		run := operators[n.op]
		p.addStep(n, func(w *workspace, in []*Tensor) *Tensor { return run(w, n, in) }, n.inputs)
	}
}

func (p *planner) addStep(n *node, run func(*workspace, []*Tensor) *Tensor, inputs []string) {
	s := step{op: n.op, run: run}
	for _, name := range inputs {
		s.inputs = append(s.inputs, p.slot(name))
	}
	s.output = p.newSlot(n.output, nil)
	p.model.steps = append(p.model.steps, s)
}

func (p *planner) slot(name string) int {
	if slot, ok := p.slots[name]; ok {
		return slot
	}
	require(p.constants[name] != nil, "nothing computes the value %q", name)
	return p.newSlot(name, p.constants[name])
}

func (p *planner) newSlot(name string, constant *Tensor) int {
	_, taken := p.slots[name]
	require(!taken, "the value %q is computed twice", name)
	p.slots[name] = len(p.model.constants)
	p.model.constants = append(p.model.constants, constant)
	return p.slots[name]
}

func (p *planner) markExpiry() {
	needed := map[int]bool{1: true}
	for _, slot := range p.model.results {
		needed[slot] = true
	}
	for i, s := range slices.Backward(p.model.steps) {
		for _, slot := range s.inputs {
			if !needed[slot] {
				needed[slot] = true
				p.model.steps[i].expired = append(p.model.steps[i].expired, slot)
			}
		}
	}
}

func (p *planner) scalesInput() bool {
	for _, n := range p.nodes {
		if n.op != "Identity" && n.op != "Cast" {
			return n.op == "Sub" || n.op == "Mul" || n.op == "Div" || n.op == "Add"
		}
	}
	return false
}
