package kernel

import (
	"math"
	"unsafe"
)

// StateWidth is the length of a state: one row of the arrays that messages pass between. It is
// fixed so that a receiver's sums stay in registers.
const StateWidth = 32

// An inbox holds three states: a receiver's summed messages, their peaks, and its own state.
const (
	InboxSum   = 0
	InboxPeak  = StateWidth
	InboxOwn   = 2 * StateWidth
	InboxWidth = 3 * StateWidth
)

// Edge carries the message states[From] ⊙ table[Step], which counts Weight times in the sum.
type Edge struct {
	From, Step int32
	Weight     float32
}

// Receiver has the state states[Own] and collects edges[First:First+Count]. Scale multiplies their sum.
type Receiver struct {
	Own, First, Count int32
	Scale             float32
}

// recast views structs of 32-bit fields as words, or the reverse.
func recast[To, From any](s []From) []To {
	n := uintptr(len(s)) * unsafe.Sizeof(*new(From)) / unsafe.Sizeof(*new(To))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

func stateAt(states []float32, row int32) []float32 {
	return states[int(row)*StateWidth:][:StateWidth]
}

// Collect fills one inbox for each receiver. A peak is the greatest message in a lane, or 0.
// The caller vouches for the numbers in receivers and edges: the assembly does not check them.
func Collect(inbox, states, table []float32, receivers []Receiver, edges []Edge) {
	collect(inbox[:len(receivers)*InboxWidth], states, table, recast[int32](receivers), recast[int32](edges))
}

func collectGo(inbox, states, table []float32, receivers, edges []int32) {
	clear(inbox)
	for i, r := range recast[Receiver](receivers) {
		box := (*[InboxWidth]float32)(inbox[i*InboxWidth:])
		copy(box[InboxOwn:], stateAt(states, r.Own))
		for _, e := range recast[Edge](edges)[r.First:][:r.Count] {
			x, w, weight := stateAt(states, e.From), stateAt(table, e.Step), e.Weight*r.Scale
			for j := range StateWidth {
				message := x[j] * w[j]
				box[InboxSum+j] += weight * message
				box[InboxPeak+j] = max(box[InboxPeak+j], message)
			}
		}
	}
}

// CollectGrad adds the gradients of Collect to dStates and dTable; of equal peaks the first takes
// all. For the receivers' edges in turn, it writes each message times its gradient to salience.
func CollectGrad(dStates, dTable, salience, dInbox, inbox, states, table []float32, receivers []Receiver, edges []Edge) {
	n := len(receivers) * InboxWidth
	collectGrad(dStates[:len(states)], dTable[:len(table)], salience, dInbox[:n], inbox[:n], states, table,
		recast[int32](receivers), recast[int32](edges))
}

func collectGradGo(dStates, dTable, salience, dInbox, inbox, states, table []float32, receivers, edges []int32) {
	for i, r := range recast[Receiver](receivers) {
		box, dBox := inbox[i*InboxWidth:], [InboxWidth]float32(dInbox[i*InboxWidth:])
		axpyGo(stateAt(dStates, r.Own), 1, dBox[InboxOwn:])
		for k, e := range recast[Edge](edges)[r.First:][:r.Count] {
			x, w, dx, dw := stateAt(states, e.From), stateAt(table, e.Step), stateAt(dStates, e.From), stateAt(dTable, e.Step)
			var effect float32
			for j := range StateWidth {
				message, d := x[j]*w[j], dBox[InboxSum+j]*e.Weight*r.Scale
				if message == box[InboxPeak+j] {
					d += dBox[InboxPeak+j]
					dBox[InboxPeak+j] = 0
				}
				effect += d * message
				dx[j] += d * w[j]
				dw[j] += d * x[j]
			}
			salience[k] = effect
		}
		salience = salience[r.Count:]
	}
}

// Settle sets each row of dst to base + gain ⊙ max(z / rms(z), floor). Rows are states.
func Settle(dst []float32, base, z Matrix, gain []float32, floor float32) {
	base.mustFit()
	z.mustFit()
	settle(dst[:z.Rows*StateWidth], base.Data, z.Data, gain[:StateWidth], base.RowStride, z.RowStride, floor)
}

func inverseRoot(z []float32) float32 {
	return float32(1 / math.Sqrt(float64(dotGo(z, z)/StateWidth+1e-4)))
}

func settleGo(dst, base, z, gain []float32, baseStride, zStride int, floor float32) {
	for i := range len(dst) / StateWidth {
		row := z[i*zStride:][:StateWidth]
		scale := inverseRoot(row)
		for j, x := range row {
			dst[i*StateWidth+j] = base[i*baseStride+j] + gain[j]*max(x*scale, floor)
		}
	}
}

// SettleGrad sets dz, which is laid out like z, and adds to dGain, given the gradient dy of Settle's rows.
func SettleGrad(dz, dGain, dy []float32, z Matrix, gain []float32, floor float32) {
	z.mustFit()
	dz = dz[:(z.Rows-1)*z.RowStride+StateWidth]
	settleGrad(dz, dGain[:StateWidth], dy[:z.Rows*StateWidth], z.Data, gain[:StateWidth], z.RowStride, floor)
}

func settleGradGo(dz, dGain, dy, z, gain []float32, zStride int, floor float32) {
	for i := range len(dy) / StateWidth {
		row, dRow := z[i*zStride:][:StateWidth], dz[i*zStride:][:StateWidth]
		scale := inverseRoot(row)
		var along float32
		for j, d := range dy[i*StateWidth:][:StateWidth] {
			unit := row[j] * scale
			dGain[j] += d * max(unit, floor)
			if dRow[j] = 0; unit > floor {
				dRow[j] = d * gain[j]
			}
			along += dRow[j] * unit
		}
		for j, x := range row {
			dRow[j] = (dRow[j] - x*scale*along/StateWidth) * scale
		}
	}
}

// StateDots sets dst[i] = states[rows[i]] · v. The caller vouches for rows.
func StateDots(dst, states, v []float32, rows []int32) {
	stateDots(dst, states, v[:StateWidth], rows[:len(dst)])
}

func stateDotsGo(dst, states, v []float32, rows []int32) {
	for i, row := range rows {
		dst[i] = dotGo(stateAt(states, row), v)
	}
}
