// Where each asset is drawn: it glides towards its newest position, and leaves a trail.
import { live } from "./feed.js";

const GLIDE_MS = { robot: 120, person: 450, tag: 450 };
const TRAIL_MS = 8000;
const TRAIL_STEP_MS = 250;

const sprites = new Map();
let movedMs = 0;
let knownIds = null;
let inOrder = [];

/** Moves every sprite, and returns those on `floor`. Without `glide` they jump, which costs less. */
export function moveSprites(floor, nowMs, glide) {
  const { assets, roster, origin } = live;
  if (!assets) return [];
  if (roster.ids !== knownIds) follow(roster.ids);
  const elapsedMs = nowMs - movedMs;
  movedMs = nowMs;
  const shares = roster.kinds.map((kind) => (glide ? 1 - Math.exp(-elapsedMs / GLIDE_MS[kind]) : 1));

  return inOrder.filter((sprite, index) => {
    const spriteFloor = roster.floors[assets.level[index]];
    if (spriteFloor !== sprite.floor) sprite.trail = [];
    const share = spriteFloor === sprite.floor ? shares[assets.kind[index]] : 1;
    sprite.floor = spriteFloor;
    sprite.x += share * (assets.x[index] + origin[0] - sprite.x);
    sprite.y += share * (assets.y[index] + origin[1] - sprite.y);
    sprite.radius += share * ((assets.radius[index] || 0) - sprite.radius);
    sprite.name = roster.names[index];
    sprite.heading = assets.heading[index];
    sprite.kind = roster.kinds[assets.kind[index]];
    sprite.stale = assets.age[index] > roster.freshS;
    return spriteFloor === floor && roster.places[assets.level[index]] === null;
  });
}

export function extendTrail(sprite, nowMs) {
  const { trail, x, y } = sprite;
  if (!trail.length || nowMs - trail.at(-1).ms >= TRAIL_STEP_MS) trail.push({ x, y, ms: nowMs });
  while (nowMs - trail[0].ms > TRAIL_MS) trail.shift();
}

function follow(ids) {
  knownIds = ids;
  inOrder = ids.map((id) => sprites.get(id) ?? { id, x: 0, y: 0, radius: 0, floor: null, trail: [] });
  sprites.clear();
  for (const sprite of inOrder) sprites.set(sprite.id, sprite);
}
