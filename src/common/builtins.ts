/**
 * What a start needs of Node's modules. The first of those that a thread loads costs it 5 ms and 3 MB, so POSIX paths
 * are left to npm's release of the same code, and the rest is loaded at its first use.
 * @module
 */
// @ts-types="@types/path-browserify"
import posixPath from "path-browserify";

export type PathStyle = Omit<typeof import("node:path"), "default" | "matchesGlob" | "toNamespacedPath">;

export const nodeModule = ((id: string) => process.getBuiltinModule(id)) as typeof process.getBuiltinModule;

export const posix = posixPath as unknown as PathStyle;

export const { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } = Deno.build.os === "windows"
  ? nodeModule("node:path")
  : posix;
