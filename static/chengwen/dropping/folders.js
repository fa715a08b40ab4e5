// Lists the files in what was dropped or chosen. Each is named by its path from the dropped folder on.

const inHiddenFolder = (path) =>
  path
    .split("/")
    .slice(1, -1)
    .some((folder) => folder.startsWith("."));

async function* entriesIn(folder) {
  const reader = folder.createReader();
  // Each call gives only some of them.
  for (let entries; (entries = await new Promise((...ends) => reader.readEntries(...ends))).length;) yield entries;
}

async function walk(entry, found, most) {
  const name = entry.fullPath.slice(1);
  if (entry.isFile) return found.push({ name, entry });
  try {
    for await (const entries of entriesIn(entry)) {
      if (found.length > most) return;
      const visible = entries.filter((inner) => inner.isFile || !inner.name.startsWith("."));
      await Promise.all(visible.map((inner) => walk(inner, found, most)));
    }
  } catch {
    found.push({ name, file: null });
  }
}

/** Null if there are more than `most`. What cannot be read has no `file`. */
export async function filesIn(sources, most) {
  const found = [];
  for (const source of sources) {
    if (!(source instanceof File)) await walk(source, found, most);
    else if (!inHiddenFolder(source.webkitRelativePath))
      found.push({ name: source.webkitRelativePath || source.name, file: source });
  }
  if (found.length > most) return null;
  const open = (entry) => new Promise((resolve) => entry.file(resolve, () => resolve(null)));
  return Promise.all(found.map(async ({ name, entry, file }) => ({ name, file: entry ? await open(entry) : file })));
}

/** A browser refuses to read a file that has been changed or moved since it was chosen. */
export const isReadable = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );
