// Loads the picture and the shapes of the page in view, and draws any part of that picture.

import { emit, on } from "../events.js";
import { causeOf } from "../files/failures.js";
import { assetsOf, current, currentPage } from "../files/workspace.js";
import { warn } from "../shell/notices.js";
import { boxOf, cornersOf, mapped, overlap } from "./geometry.js";

const MOST_TILE_PIXELS = 12e6; // beyond these, tiles that are out of view are released
const RECENT = 500; // milliseconds
const BEFORE_NEIGHBOURS = 60; // milliseconds

/** @typedef {Assets & { page: Page, bitmap: ImageBitmap }} LoadedSheet */

/** @type {LoadedSheet | undefined} Missing while it is being loaded. */
export let sheet;
/** @type {Map<Page, Promise<LoadedSheet>>} The page in view, and its neighbours. */
const loaded = new Map();
/** @type {Map<string, { bitmap?: ImageBitmap, used: number }>} */
const tiles = new Map();

/** @param {Page} page */
function load(page) {
  const decode = async () => {
    const assets = await assetsOf(page);
    return { ...assets, page, bitmap: await createImageBitmap(assets.picture) };
  };
  const loading = loaded.get(page) ?? decode();
  loaded.set(page, loading);
  return loading;
}

on(["turn"], async () => {
  const page = currentPage();
  const neighbours = page ? [1, -1].flatMap((step) => current?.pages[page.index + step] ?? []) : [];
  sheet = undefined;
  for (const { bitmap } of tiles.values()) bitmap?.close();
  tiles.clear();
  for (const [other, loading] of loaded) {
    if (other === page || neighbours.includes(other)) continue;
    loaded.delete(other);
    loading.then(({ bitmap }) => bitmap.close(), ignore);
  }
  try {
    const ready = page && (await load(page));
    if (page !== currentPage()) return;
    sheet = ready;
  } catch (error) {
    if (page === currentPage()) warn(causeOf(error));
  }
  emit("picture");
  setTimeout(() => {
    if (page === currentPage()) for (const each of neighbours) load(each).catch(ignore);
  }, BEFORE_NEIGHBOURS);
});

/** For a page that is not in view. Its failure is shown once it is. */
function ignore() {}

/**
 * Fills a canvas, with the tiles of a large page where its one picture would be blurred.
 * @param {HTMLCanvasElement} canvas
 * @param {Extent} size In CSS pixels.
 * @param {DOMMatrix} matrix From pixels of the page to those.
 */
export function draw(canvas, size, matrix) {
  const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.reset();
  if (!sheet) return;
  const { page, bitmap } = sheet;
  const full = new DOMMatrix().scale(devicePixelRatio).multiply(matrix);
  const scale = Math.hypot(full.a, full.b);
  context.setTransform(full);
  context.imageSmoothingQuality = scale > 1 ? "high" : "medium";
  context.drawImage(bitmap, 0, 0, page.width, page.height);
  if (scale * page.width <= bitmap.width) return;
  const view = cornersOf({ left: 0, top: 0, right: width, bottom: height });
  const visible = boxOf(view.map((corner) => mapped(full.inverse(), corner)));
  const reduction = 2 ** Math.max(Math.floor(-Math.log2(scale)), 0);
  for (const tile of sheet.tiles) {
    const [left, top, across, down] = tile.box;
    if (!overlap(visible, { left, top, right: left + across, bottom: top + down })) continue;
    const sharp = decoded(tile, reduction);
    if (sharp) context.drawImage(sharp, left, top, across, down);
  }
  releaseTiles();
}

/**
 * If it is not ready, it is decoded, and "camera" is emitted.
 * @type {(tile: Tile, reduction: number) => ImageBitmap | undefined}
 */
function decoded({ box, picture }, reduction) {
  const key = `${box},${reduction}`;
  const entry = tiles.get(key) ?? { used: 0 };
  if (!tiles.has(key)) {
    const [resizeWidth, resizeHeight] = box.slice(2).map((side) => Math.ceil(side / reduction));
    const options = { resizeWidth, resizeHeight, resizeQuality: /** @type {const} */ ("medium") };
    createImageBitmap(picture, options).then((bitmap) => {
      if (tiles.get(key) !== entry) return bitmap.close();
      entry.bitmap = bitmap;
      emit("camera");
    }, ignore);
  }
  tiles.delete(key); // the latest goes last
  tiles.set(key, entry);
  entry.used = performance.now();
  return entry.bitmap;
}

function releaseTiles() {
  let pixels = 0;
  for (const [key, { bitmap, used }] of [...tiles].reverse()) {
    pixels += bitmap ? bitmap.width * bitmap.height : 0;
    if (pixels < MOST_TILE_PIXELS || performance.now() - used < RECENT) continue;
    bitmap?.close();
    tiles.delete(key);
  }
}
