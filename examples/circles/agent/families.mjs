import * as moves from './moves.mjs'

/**
 * A kind of idea, and the search that carries it out.
 * @typedef {object} Family
 * @property {string} name
 * @property {string} title
 * @property {string} hypothesis
 * @property {string} plan
 * @property {RegExp} words how a person might ask for it
 * @property {import('./moves.mjs').Move} move
 * @property {number} tries the budget of one run
 * @property {boolean} [opening] only helps while the packing is loose, so research files it once
 */

/** @type {Family[]} from the smallest change to the largest, which is the order in which research first tries them */
export const FAMILIES = [
  {
    name: 'inflate',
    title: 'Grow the circles where they stand',
    hypothesis: 'Some circles have room to spare.',
    plan: 'Keep every centre and optimise the radii.',
    words: /\b(inflat|grow|enlarg|expand)/i,
    move: moves.inflate,
    tries: 1,
    opening: true,
  },
  {
    name: 'fill',
    title: 'Fill the empty space',
    hypothesis: 'There are gaps with more room than the smallest circles have.',
    plan: 'Move small circles into the widest gaps and keep the other centres.',
    words: /\b(fill|empty|unused)/i,
    move: moves.fillGap,
    tries: 60,
    opening: true,
  },
  {
    name: 'patch',
    title: 'Rework a few patches',
    hypothesis: 'Neighbouring circles can share their space better.',
    plan: 'Free the centres around a random point, settle them and keep the other centres.',
    words: /\b(patch|region|neighbou?r|local(ly)?\b(?! optim))/i,
    move: moves.reworkPatch,
    tries: 2,
    opening: true,
  },
  {
    name: 'strip',
    title: 'Rework a strip',
    hypothesis: 'A line of circles can slide into better places.',
    plan: 'Free the centres in a strip across the square, settle them and keep the other centres.',
    words: /\b(strip|band|slid)/i,
    move: moves.reworkStrip,
    tries: 2,
    opening: true,
  },
  {
    name: 'border',
    title: 'Rework the border',
    hypothesis: 'Space is lost along the walls.',
    plan: 'Free the centres next to a wall, settle them and keep the other centres.',
    words: /\b(border|wall|edge)/i,
    move: moves.reworkBorder,
    tries: 2,
    opening: true,
  },
  {
    name: 'interior',
    title: 'Rework the interior',
    hypothesis: 'Space is lost between the inner circles.',
    plan: 'Free the centres away from the walls, settle them and keep the other centres.',
    words: /\b(interior|inner|middle)/i,
    move: moves.reworkInterior,
    tries: 2,
    opening: true,
  },
  {
    name: 'polish',
    title: 'Polish the whole packing',
    hypothesis: 'The arrangement is short of its local optimum.',
    plan: 'Let all centres and radii settle together.',
    words: /\b(polish|refin|tun(e|ing)|tighten|gradient|nudg|settl)/i,
    move: moves.polish,
    tries: 1,
    opening: true,
  },
  {
    name: 'relocate',
    title: 'Relocate the smallest circles',
    hypothesis: 'A small circle is stuck in a poor spot.',
    plan: 'Move one of the smallest circles to another gap, settle everything, and repeat from the best.',
    words: /\b(relocat|small|tin[yi]|gap|hole|corner|swap)/i,
    move: moves.relocate,
    tries: 4,
  },
  {
    name: 'shake',
    title: 'Shake the packing',
    hypothesis: 'A better local optimum lies close to this one.',
    plan: 'Displace every centre at random, settle everything, and repeat from the best.',
    words: /\b(shak|jiggl|perturb|anneal|random|kick|nois)/i,
    move: moves.shake,
    tries: 4,
  },
  {
    name: 'lattice',
    title: 'Restart from a lattice',
    hypothesis: 'Staggered rows lead to a better arrangement than the current one.',
    plan: 'Lay out five or six staggered rows of random lengths, settle them and take the best.',
    words: /\b(lattice|hex|honeycomb|grid|rows?\b|restart|scratch)/i,
    move: moves.restartFromLattice,
    tries: 4,
  },
]

/** The families that can still improve a settled packing. */
export const BOLD = FAMILIES.filter((family) => !family.opening)

/** For an idea that names no move: each try draws a bold one. */
export const MIXED = {
  title: 'Try a mix of moves',
  move: (circles, random) => BOLD[Math.floor(BOLD.length * random())].move(circles, random),
  tries: 4,
}

/**
 * The family that an idea names, or else the boldest one that its words suggest.
 * @param {{ family?: string | null, title: string, hypothesis?: string | null, plan?: string | null }} idea
 * @returns {Family | undefined}
 */
export function familyFor({ family, title, hypothesis, plan }) {
  const text = [family, title, hypothesis, plan].join(' ')
  return FAMILIES.find(({ name }) => name === family) ?? FAMILIES.findLast(({ words }) => words.test(text))
}
