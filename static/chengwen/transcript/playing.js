// Plays the recording from a sentence on, and marks the sentence that is being heard.

import { MARGIN_S } from "../voice.js";
import { itemAt } from "./lines.js";
import { element, say, text } from "./page.js";

const audio = element("recording");
let heard = null;

export function preparePlaying(transcript) {
  if (!audio) return;
  audio.ontimeupdate = () => {
    const ms = 1000 * (audio.currentTime + MARGIN_S) + 1;
    const index = audio.paused ? -1 : transcript.rows.findLastIndex((row) => row.start !== null && row.start <= ms);
    heard?.classList.remove("heard");
    heard = itemAt(index);
    heard?.classList.add("heard");
  };
  audio.onplay = audio.onpause = () => {
    element("play").ariaPressed = String(!audio.paused);
    audio.ontimeupdate();
  };
}

/** A sentence without times plays the recording from where it last stopped. */
export function playFrom(row) {
  if (!audio) return;
  if (audio.error) audio.load();
  if (row.start !== null) audio.currentTime = Math.max(row.start / 1000 - MARGIN_S, 0);
  audio.play().catch((error) => error.name === "AbortError" || say(text.cannotPlay, "error"));
}

export function playOrStop(row) {
  if (audio?.paused) playFrom(row);
  else audio?.pause();
}
