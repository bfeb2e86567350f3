import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";

/** Only a failing test waits this long. */
export const PATIENCE_MS = 60_000;

/** A list of things that happened, in which a test can wait for one. */
export class Events {
  all = [];
  #waiters = new Set();
  #ended;

  push(event) {
    this.all.push(event);
    for (const waiter of this.#waiters) waiter();
  }

  /** Nothing more will happen, so whoever still waits fails with `reason`. */
  end(reason) {
    this.#ended = reason;
    for (const waiter of this.#waiters) waiter();
  }

  /** The first event from index `from` on, past or future, that `matches`. */
  waitFor(matches, { from = 0, timeout = PATIENCE_MS } = {}) {
    return new Promise((resolve, reject) => {
      const settle = (how, value) => {
        clearTimeout(timer);
        this.#waiters.delete(look);
        how(value);
      };
      const fail = (why) => {
        const seen = inspect(this.all.slice(-10), { depth: 6, maxStringLength: 500 });
        settle(reject, new Error(`${why} while waiting for ${matches}; last seen: ${seen}`));
      };
      const look = () => {
        for (; from < this.all.length; from++)
          if (matches(this.all[from])) return settle(resolve, this.all[from]);
        if (this.#ended) fail(this.#ended);
      };
      const timer = setTimeout(fail, timeout, "timed out");
      this.#waiters.add(look);
      look();
    });
  }
}

/** Repeats `probe` until it gives something truthy without throwing: for state with no event. */
export async function eventually(probe, { timeout = PATIENCE_MS } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    let cause;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`never came true: ${probe}`, { cause });
    await sleep(25);
  }
}
