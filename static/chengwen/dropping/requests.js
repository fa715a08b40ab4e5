// The requests of an upload. XMLHttpRequest, since fetch tells nothing of a body's progress.

import { csrfToken } from "../site.js";

const STALLED_MS = 60_000;
const ANSWER_MS = 900_000; // the server may have gigabytes to copy

/** `status` is 0 for a lost connection. The message is the server's, if it gave one. */
export class Failure extends Error {
  constructor(status, message = "") {
    super(message);
    this.status = status;
  }
}

/** Posts the list as a JSON file, with the upload's id and files if there are any. Resolves to the reply. */
export function post(address, list, { upload, files = [], signal, onProgress } = {}) {
  const body = new FormData();
  if (upload) body.append("upload", upload);
  body.append("list", new Blob([JSON.stringify(list)]), "list.json");
  for (const file of files) body.append("files", file, "file");

  const request = new XMLHttpRequest();
  request.open("POST", address);
  request.responseType = "json";
  request.setRequestHeader("Accept", "application/json");
  request.setRequestHeader("HX-Request", "true"); // for 401 in place of the sign-in page
  request.setRequestHeader("X-CSRFToken", csrfToken());

  let timer;
  function giveUpIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(() => request.abort(), milliseconds);
  }
  request.upload.onprogress = ({ loaded, total }) => {
    giveUpIn(loaded < total ? STALLED_MS : ANSWER_MS);
    onProgress?.(loaded / total);
  };
  signal?.addEventListener("abort", () => request.abort());
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      clearTimeout(timer);
      if (request.status === 200 && request.response) resolve(request.response);
      else reject(new Failure(request.status, request.response?.error));
    };
    giveUpIn(STALLED_MS);
    request.send(body);
  });
}
