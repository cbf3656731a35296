package render

import "math"

// Point is a position or a displacement.
type Point struct{ X, Y float64 }

// Add returns p+q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns p-q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Mul returns p scaled by k.
func (p Point) Mul(k float64) Point { return Point{p.X * k, p.Y * k} }

// Len returns the distance of p from the origin.
func (p Point) Len() float64 { return math.Sqrt(p.dot(p)) }

func (p Point) dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

// Rect is a rectangle from its top left to its bottom right corner.
type Rect struct{ Min, Max Point }

// Span returns the rectangle that has a and b as opposite corners.
func Span(a, b Point) Rect {
	if a.X > b.X {
		a.X, b.X = b.X, a.X
	}
	if a.Y > b.Y {
		a.Y, b.Y = b.Y, a.Y
	}
	return Rect{a, b}
}

// Centre returns the middle of r.
func (r Rect) Centre() Point { return r.Min.Add(r.Max).Mul(0.5) }

// Contains reports whether p lies in r or on its edge.
func (r Rect) Contains(p Point) bool {
	return p.X >= r.Min.X && p.X <= r.Max.X && p.Y >= r.Min.Y && p.Y <= r.Max.Y
}

func (r Rect) size() Point { return r.Max.Sub(r.Min) }

func (r Rect) moved(by Point) Rect { return Rect{r.Min.Add(by), r.Max.Add(by)} }

func (r Rect) grown(by float64) Rect {
	return Rect{r.Min.Sub(Point{by, by}), r.Max.Add(Point{by, by})}
}

func (r Rect) overlaps(o Rect) bool {
	return r.Min.X <= o.Max.X && o.Min.X <= r.Max.X && r.Min.Y <= o.Max.Y && o.Min.Y <= r.Max.Y
}

func (r Rect) union(o Rect) Rect {
	return Rect{Point{min(r.Min.X, o.Min.X), min(r.Min.Y, o.Min.Y)}, Point{max(r.Max.X, o.Max.X), max(r.Max.Y, o.Max.Y)}}
}

// nearest returns the point of r that is closest to p.
func (r Rect) nearest(p Point) Point {
	return Point{clamp(p.X, r.Min.X, r.Max.X), clamp(p.Y, r.Min.Y, r.Max.Y)}
}

func sized(corner Point, width, height float64) Rect {
	return Rect{corner, corner.Add(Point{width, height})}
}

// clamp branches, which in inner loops is faster than the NaN-aware min and max.
func clamp(v, low, high float64) float64 {
	if v < low {
		return low
	}
	if v > high {
		return high
	}
	return v
}

// Viewport places the world on the screen.
type Viewport struct {
	Origin Point   // the world position of the top left corner
	Zoom   float64 // screen units to a world unit
}

// The least zoom is enough to frame a single chain of 100,000 nodes.
const minZoom, maxZoom = 0.00002, 4

// GridStep is the distance between the dots of the background.
const GridStep = 24

// ToWorld converts from screen units.
func (v Viewport) ToWorld(screen Point) Point { return v.Origin.Add(screen.Mul(1 / v.Zoom)) }

// ToScreen converts from world units.
func (v Viewport) ToScreen(world Point) Point { return world.Sub(v.Origin).Mul(v.Zoom) }

// Clamped returns the nearest viewport that can be drawn. An unset zoom is 100%.
func (v Viewport) Clamped() Viewport {
	if v.Zoom <= 0 || math.IsNaN(v.Zoom) {
		v.Zoom = 1
	}
	return Viewport{Point{finite(v.Origin.X), finite(v.Origin.Y)}, clamp(v.Zoom, minZoom, maxZoom)}
}

// Fit returns the viewport that centres bounds on a screen of the given size,
// with a margin, and at no more than 100%.
func Fit(bounds Rect, screen Point) Viewport {
	margin := min(36, screen.X/8, screen.Y/8)
	size := bounds.size()
	zoom := clamp(min((screen.X-2*margin)/max(size.X, 1), (screen.Y-2*margin)/max(size.Y, 1)), minZoom, 1)
	return Viewport{bounds.Centre().Sub(screen.Mul(0.5 / zoom)), zoom}
}

// The measures of a node, in world units.
const (
	nodeWidth    = 160
	nodeRadius   = 7
	headerMiddle = 16
	firstPort    = 42
	portPitch    = 20
	footerMiddle = 16 // up from the bottom
	portRadius   = 4.25
	textInset    = 12
)

// NodeSize returns the width and height of a node with so many ports.
func NodeSize(inputs, outputs int) Point {
	return Point{nodeWidth, 60 + portPitch*float64(max(inputs, outputs, 1))}
}

// Box returns the node's rectangle in the world.
func (n *Node) Box() Rect { return n.outline().Box() }

// InputPos returns the world position of an input.
func (n *Node) InputPos(index int) Point { return inputPos(n.Box(), index) }

// OutputPos returns the world position of an output.
func (n *Node) OutputPos(index int) Point { return outputPos(n.Box(), index) }

func inputPos(box Rect, index int) Point {
	return Point{box.Min.X, box.Min.Y + firstPort + portPitch*float64(index)}
}

func outputPos(box Rect, index int) Point {
	return Point{box.Max.X, box.Min.Y + firstPort + portPitch*float64(index)}
}
