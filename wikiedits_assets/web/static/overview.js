// Opens the overview of the wiki or the month that is chosen.

import { whenChosen } from "./lists.js";
import "./slow_parts.js";

whenChosen(".masthead select", (list) => list.form.submit());
// Going back would otherwise show the choice that led away.
addEventListener("pageshow", () => document.querySelectorAll(".masthead form").forEach((form) => form.reset()));
