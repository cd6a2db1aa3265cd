// Drives the page in Chromium, against the binary that $HOPTRAIL names. .ci/web runs it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { modulus, negate, placeTree, translate } from "../page/hyperbolic.js";

const work = mkdtempSync(join(tmpdir(), "hoptrail-"));
const env = { ...process.env, HOPTRAIL_TOKEN: "" };
const servers = [];
let browser;
let demo;

const hoptrail = (kb, args, input) =>
  execFileSync(process.env.HOPTRAIL, [...args, "--kb", join(work, kb)], { input, stdio: "pipe" });

async function serve(kb, ...args) {
  const all = [...args, "--kb", join(work, kb), "--listen", "127.0.0.1:0", "--json"];
  const server = spawn(process.env.HOPTRAIL, all, { env, stdio: ["ignore", "pipe", "ignore"] });
  servers.push(server);
  for await (const line of createInterface(server.stdout)) return JSON.parse(line).url;
  throw new Error(`hoptrail ${args[0]} did not start`);
}

before(async () => {
  demo = await serve("demo", "demo", "--serve");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
});

after(async () => {
  await browser?.close();
  await Promise.all(servers.map((server) => server.kill() && once(server, "exit")));
  rmSync(work, { recursive: true });
});

/** Opens a page that must raise no error, keep to its content policy, and load nothing from elsewhere. */
async function open(t, url, options = {}) {
  const page = await browser.newPage({ reducedMotion: "reduce", ...options });
  const faults = [];
  page.setDefaultTimeout(15000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security|attribute/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().includes(new URL(url).origin) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

const see = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

const twoHops = "#ask?q=Who is the mother of the father of Achilles?";

test("an example question gets an answer and a drawn trail", async (t) => {
  const page = await open(t, demo);
  await page.locator(".examples a").first().click();
  await see(page, ".trail .node.end");
  await page.goBack();
  await see(page, ".examples a");
});

test("a question is completed, asked and followed up by keyboard alone", async (t) => {
  const page = await open(t, demo);
  await see(page, ".examples a");
  await page.keyboard.type("Who is the mother of the father of Achil");
  await see(page, "[role=option]", "Achilles");
  for (const key of ["ArrowDown", "Enter", "?", "Enter"]) await page.keyboard.press(key);
  await see(page, ".trail .node.end", "Endeïs");
  assert.deepEqual(await page.locator(".trail .edge text").allTextContents(), ["father", "mother"]);
  await see(page, ".heatmap td");
  for (let i = 0; i < 10 && (await page.evaluate(() => document.activeElement.ariaLabel)) !== "Peleus"; i++) {
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await see(page, ".entity h2", "Peleus");
});

test("a missing fact is named, and an inferred one is dashed", async (t) => {
  const page = await open(t, `${demo}#ask?q=Who is the mother of Hestia?`);
  await see(page, ".declined .node.missing");
  await page.getByRole("link", { name: "Infer the missing fact" }).click();
  await see(page, ".trail .edge.inferred text");
  const line = page.locator(".edge.inferred .line").first();
  assert.notEqual(await line.evaluate((path) => getComputedStyle(path).strokeDasharray), "none");
});

test("an entity's gaps lead to a prediction with its trails and memory", async (t) => {
  const page = await open(t, `${demo}#explore?entity=Hestia`);
  await page.locator(".gaps .group", { hasText: "mother →" }).getByText("Show trails").click();
  await see(page, ".answer", "Rhea");
  await see(page, ".trail .edge.inferred text", "mother");
  await see(page, ".layers h3", "Layer 1");
});

test("the disc moves by dragging and by keys, and opens what is chosen", async (t) => {
  const page = await open(t, `${demo}#explore?entity=Achilles`);
  const centre = page.locator("circle.centre");
  const away = () => page.waitForFunction(() => document.querySelector("circle.centre").cx.baseVal.value > 20);
  await centre.hover();
  await page.mouse.down();
  await page.mouse.move((await centre.boundingBox()).x + 90, (await centre.boundingBox()).y, { steps: 3 });
  await page.mouse.up();
  await away();
  await page.keyboard.press("Home");
  assert.equal(Math.abs(await centre.getAttribute("cx")) < 1, true);
  await page.keyboard.press("ArrowLeft");
  await away();
  await page.locator(".disc text", { hasText: "Thetis" }).click();
  await see(page, ".entity h2", "Thetis");
  await page.goto(`${demo}#explore?entity=Zeus`);
  await page
    .getByRole("button", { name: /\d+ more/ })
    .first()
    .click();
  await see(page, ".region.inline a");
});

test("the disc's motions keep distances, and its layout stays inside", () => {
  const distance = (a, b) => modulus(translate(negate(a), b));
  const points = placeTree([-1, 0, 0, 0, 1, 1, 2, 4, 4, 7]);
  const moved = points.map((z) => translate([0.3, -0.6], z));
  for (const [i, z] of points.entries()) {
    assert.ok(modulus(z) < 1 && points.every((other, k) => k === i || distance(z, other) > 0.1));
    assert.ok(Math.abs(distance(z, points[1]) - distance(moved[i], moved[1])) < 1e-9);
  }
});

test("a dropped photo gets boxes and names, and can be asked about", async (t) => {
  const page = await open(t, demo);
  // To the toy models a face is a bright square, and a person is a colour.
  const paint = (...colours) =>
    page.evaluate(async (colours) => {
      const pen = new OffscreenCanvas(256, 256).getContext("2d");
      pen.fillRect(0, 0, 256, 256);
      for (const [i, colour] of colours.entries()) {
        pen.fillStyle = colour;
        pen.fillRect(40 + 96 * i, 40, 48, 48);
      }
      return [...new Uint8Array(await (await pen.canvas.convertToBlob()).arrayBuffer())];
    }, colours);
  const drop = (bytes) =>
    page.evaluate((bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "photo.png"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, bytes);
  await drop(await paint("red", "blue"));
  await see(page, ".notice.error code", "hoptrail faces add");
  await see(page, ".notice.error button", "Remove photo");

  const toy = (name) => [
    `--${name}`,
    fileURLToPath(new URL(`../../internal/face/testdata/${name}.onnx`, import.meta.url)),
  ];
  writeFileSync(join(work, "red.png"), Buffer.from(await paint("red")));
  hoptrail("demo", ["faces", "add", "Achilles", join(work, "red.png"), ...toy("detector"), ...toy("embedder")]);
  await page.getByRole("button", { name: "Try again" }).click();
  await see(page, ".face", "Achilles");
  await see(page, ".face.unknown");
  await page.getByRole("combobox").fill("Who is the mother of the person on the left?");
  await page.keyboard.press("Enter");
  await see(page, ".answer", "Thetis");
});

test("loading and failure are shown, and can be retried", async (t) => {
  const page = await open(t, demo);
  const held = new Promise((resolve) => page.route("**/v1/ask", resolve, { times: 1 }));
  await page.goto(demo + twoHops);
  await see(page, "[aria-busy] .skeleton");
  await (await held).abort();
  await see(page, ".notice.error", "cannot be reached");
  await page.getByRole("button", { name: "Try again" }).click();
  await see(page, ".answer", "Endeïs");
});

test("a token is asked for, untrained models are explained, and labels stay text", async (t) => {
  const label = "<b id=bold>x</b>&amp;";
  hoptrail("odd", ["import", "-"], `${label}\t<i>r</i>\t__proto__\n${label}\t<i>r</i>\tconstructor\nz\t<i>r</i>\tz\n`);
  const page = await open(t, await serve("odd", "serve", "--token", "sesame"));
  for (const [token, hint] of [
    ["wrong", "HOPTRAIL_TOKEN"],
    ["sesame", "refused"],
  ]) {
    await see(page, "dialog[open]", hint);
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
  }
  await see(page, ".notice code", "hoptrail train qa");
  await page.getByRole("link", { name: "Explore" }).click();
  await see(page, ".entity h2", label);
  await see(page, ".notice code", "hoptrail train link");
  await page.getByRole("combobox").fill("bol");
  await see(page, "[role=option]", label);
  assert.equal(await page.locator("b, i").count(), 0);

  hoptrail("odd", ["train", "link", "--steps", "5"]);
  await page.goto(`${page.url().split("#")[0]}#predict?${new URLSearchParams({ head: label, relation: "<i>r</i>" })}`);
  await see(page, ".trail .node.start", label);
  assert.equal(await page.locator("b, i").count(), 0);
});

for (const [name, options] of Object.entries({
  "a light desktop": { colorScheme: "light" },
  "a dark phone": { colorScheme: "dark", viewport: { width: 360, height: 740 } },
})) {
  test(`each view is accessible and fits on ${name}`, async (t) => {
    const page = await open(t, demo, options);
    await page.evaluate(axe.source);
    for (const [hash, ready] of [
      ["#ask", ".examples a"],
      [twoHops, ".trail svg"],
      ["#explore", ".gaps"],
      ["#predict?head=Hestia&relation=mother", ".trail svg"],
      ["#training", ".chart circle"],
    ]) {
      await page.goto(demo + hash);
      await see(page, ready);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
      assert.deepEqual(found, [], hash);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true, hash);
    }
  });
}
