import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";

/** Appends of an audit record's size a second, each synced by itself. */
export function singleSyncs(path: string, seconds: number): number {
  const file = openSync(path, "a");
  const end = performance.now() + seconds * 1000;
  let count = 0;
  for (; performance.now() < end; count++) {
    writeSync(file, "x".repeat(500));
    fdatasyncSync(file);
  }
  closeSync(file);
  return count / seconds;
}
