/** A digest of the plugin's files, which the build writes in. It tells two builds of one version apart. */
export const BUILD: string = "source";
