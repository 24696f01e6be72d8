/** The main thread works out what a command may reach, and a worker runs it. */
import "./src/cli/launch.ts";
