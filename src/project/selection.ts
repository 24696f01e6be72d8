/** The files that a listing or a search is about. */
import { basename, dirname, isAbsolute, sep } from "node:path";
import { Failure } from "../common/errors.ts";
import { type Boundary, entryAt } from "./boundary.ts";
import type { Query } from "./folder.ts";
import { globTest } from "./glob.ts";
import { plainFileAt } from "./reading.ts";
import { withTimeLimit } from "./time_limit.ts";
import { type Walk, walk } from "./walking.ts";

export interface Selection extends Walk {
  /** Put before a way, it gives the file's name for the model. */
  prefix: string;
  realPathOf(way: string): string;
  isSensitive(way: string): boolean;
}

export function select(boundary: Boundary, { path, glob }: Query): Selection {
  const place = boundary.locate(path);
  const entry = entryAt(place.real);
  if (!entry) throw new Failure("not_found", `${place.name} does not exist.`, "List the folder above it.");
  if (!entry.isDirectory) plainFileAt(place);

  const folder = entry.isDirectory ? place : boundary.locate(dirname(place.path));
  const prefix = folder.name === "." ? "" : withSlash(folder.name);
  const all: Selection = entry.isDirectory
    ? {
      ...walk(place),
      prefix,
      realPathOf: (way) => place.real + sep + way,
      isSensitive: boundary.sensitivityBeneath(place),
    }
    : {
      ways: [basename(place.path)],
      closedFolders: 0,
      prefix,
      realPathOf: () => place.real,
      isSensitive: () => place.isSensitive,
    };
  if (!glob) return all;

  const starts = [...new Set(["", prefix, ...isAbsolute(glob.replace(/^!/, "")) ? [withSlash(folder.path)] : []])];
  const ways = withTimeLimit("The glob", () => {
    const matches = globTest(glob);
    return all.ways.filter((way) => matches(starts.map((start) => start + way)));
  });
  return { ...all, ways };
}

const withSlash = (folder: string) => folder.replaceAll(sep, "/").replace(/\/?$/, "/");
