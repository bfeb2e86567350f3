// The system's Chromium, for the console's tests and its benchmark.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

import { PATIENCE_MS } from "./events.js";

/** Starts the browser that CHROMIUM names, or the one on the PATH. It ends with `t`. */
export async function startBrowser(t) {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("install chromium, or name a browser in CHROMIUM");
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  t.after(() => browser.close());
  return browser;
}

/**
 * A tab in a new profile. Script errors, breaches of the content security policy and requests to
 * other machines are problems of `box`. `options` are Playwright's for a context.
 */
export async function openTab(browser, box, options = {}) {
  const context = await browser.newContext(options);
  box.onEnd(() => context.close());
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (thrown) => box.problems.push(`${thrown.error().stack}`));
  context.on("console", (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) box.problems.push(message.text());
  });
  await context.route(
    (url) => url.hostname !== "127.0.0.1",
    (route) => {
      box.problems.push(`the page asked for ${route.request().url()}`);
      return route.abort();
    },
  );
  return context.newPage();
}

/** Waits until the page, and every part of it that loads later, is there. */
export function settled(page) {
  return page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
}

/** Opens `url` and signs in by pasting `token`. */
export async function pasteToken(page, url, token) {
  await page.goto(url);
  await page.getByLabel("Access token").fill(token);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await settled(page);
}
