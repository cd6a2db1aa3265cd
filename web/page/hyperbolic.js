// Geometry of the Poincaré disc. A point is a complex number, [x, y], of modulus under 1.

export const negate = ([x, y]) => [-x, -y];

export const modulus = (z) => Math.hypot(...z);

const polar = (radius, angle) => [radius * Math.cos(angle), radius * Math.sin(angle)];

const argument = ([x, y]) => Math.atan2(y, x);

/** Moves z by the rigid motion that takes the centre to p: (z + p) / (1 + p̄z). */
export function translate([px, py], [x, y]) {
  const [a, b, c, d] = [x + px, y + py, 1 + px * x + py * y, px * y - py * x];
  return [(a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d)];
}

/** The SVG path of the shortest line from a to b, on a disc of the given radius: an arc that meets the rim squarely. */
export function geodesic(a, b, radius) {
  const [from, to] = [a, b].map(([x, y]) => `${x * radius},${y * radius}`);
  const cross = a[0] * b[1] - a[1] * b[0];
  if (Math.abs(cross) < 1e-4) return `M${from}L${to}`;
  const [u, v] = [a, b].map((z) => (modulus(z) ** 2 + 1) / 2);
  const centre = [(u * b[1] - v * a[1]) / cross, (v * a[0] - u * b[0]) / cross];
  const r = Math.sqrt(modulus(centre) ** 2 - 1) * radius;
  return `M${from}A${r},${r} 0 0 ${cross > 0 ? 0 : 1} ${to}`;
}

/**
 * Places a tree, given as each node's parent with parents first. Each node gets a wedge of its parent's, which opens
 * out again as seen from the node itself.
 */
export function placeTree(parents) {
  const children = parents.map(() => []);
  const sizes = parents.map(() => 1);
  for (let i = parents.length - 1; i > 0; i--) {
    children[parents[i]].unshift(i);
    sizes[parents[i]] += sizes[i];
  }
  const points = [];
  const place = (node, point, direction, half) => {
    points[node] = point;
    const weights = children[node].map((child) => 1 + Math.log(sizes[child]));
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    const reach = Math.min(0.4 + 0.012 * weights.length, 0.56);
    let edge = direction - half;
    for (const [i, child] of children[node].entries()) {
      const share = (half * weights[i]) / total;
      const at = translate(point, polar(reach, edge + share));
      const ahead = translate(negate(at), translate(point, polar(1, edge + share)));
      const opened = argument(translate([-reach, 0], polar(1, Math.min(share, 3))));
      place(child, at, argument(ahead), Math.min(opened, 2));
      edge += 2 * share;
    }
  };
  place(0, [0, 0], 0.4, Math.PI);
  return points;
}
