// Controls change the selection, and no reply from the server overwrites what was entered since.

window.stook = window.stook || {};

(() => {
  const TEXT_BOXES = ".mantine-NumberInput-input, .mantine-Autocomplete-input";
  let typedIn; // the box that was last typed in, by its id
  let asked = new Map(); // the controls' values when the page on the screen was asked for

  const nameOf = ({ choice, clears }) => JSON.stringify({ choice, clears });
  const propsOf = (name) => dash_component_api.getLayout(JSON.parse(name))?.props;
  const valueOf = (name) => propsOf(name)?.value ?? "";
  const equal = (one, other) => JSON.stringify(one ?? "") === JSON.stringify(other ?? "");
  const controls = () => [...document.querySelectorAll(`[id^='{"choice":'][id$='}']`)].map(({ id }) => id);

  /** Whether a box is still being typed in, or holds text that it hasn't reported yet. */
  function isBeingTyped(name) {
    const box = name === typedIn && document.getElementById(name);
    if (!box) return false;
    const value = valueOf(name);
    const reported = box.value === String(value) || parseFloat(box.value) === value;
    return box === document.activeElement || !reported;
  }

  function isNewer(name, before) {
    if (!propsOf(name)) return false; // it isn't on the screen
    return isBeingTyped(name) || (before.has(name) && !equal(valueOf(name), before.get(name)));
  }

  function* propsOfControls(tree) {
    if (typeof tree !== "object" || !tree) return;
    if (tree.props?.id?.choice) yield tree.props;
    else for (const part of tree.props ? [tree.props.children] : Object.values(tree)) yield* propsOfControls(part);
  }

  /** Call it as a page is asked for. It gives the function to pass the reply through. */
  stook.guardInput = () => {
    const href = location.href;
    const before = new Map(controls().map((name) => [name, valueOf(name)]));
    return (reply) => {
      if (href !== location.href) return { ...reply, response: {} }; // a newer one is on its way
      asked = before;
      for (const props of propsOfControls([reply.response?.header, reply.response?.body])) {
        if (isNewer(nameOf(props.id), before)) props.value = valueOf(nameOf(props.id));
      }
      return reply;
    };
  };

  /** Show the values that were really used, such as the default in a box that was left empty. */
  stook.settleControls = () => {
    if (stook.shown?.href !== location.href || stook.shown.late) return;
    for (const name of controls()) {
      const value = stook.shown.values[JSON.parse(name).choice];
      if (value === undefined || !propsOf(name) || isNewer(name, asked) || equal(value, valueOf(name))) continue;
      dash_clientside.set_props(JSON.parse(name), { value });
    }
  };

  stook.stopTyping = () => (typedIn = undefined);

  stook.asChange = (key, values) => new URLSearchParams((values.length ? values : [""]).map((one) => [key, one]));

  /** A control's key and values in the address. One named "where:year>=" sets that one condition. */
  function keyed(choice, values) {
    if (!choice.startsWith("where:")) return [choice, values];
    const start = choice.slice("where:".length);
    const others = new URLSearchParams(location.search).getAll("where").filter((text) => !text.startsWith(start));
    // "*" is every level, even of a factor that the study opens filtered by.
    const value = values.join(",") || (/[<>]=$/.test(start) ? "" : "*");
    return ["where", value ? [...others, start + value] : others];
  }

  window.dash_clientside = window.dash_clientside || {};
  // Redrawing a control reports its value too, so only a difference is the user's doing.
  (dash_clientside.stook ??= {}).chosen = (_, shown) => {
    const changed = dash_clientside.callback_context.triggered.map((input) => input.prop_id);
    for (const { id, value } of dash_clientside.callback_context.inputs_list[0]) {
      if (!shown || !changed.includes(`${nameOf(id)}.value`)) continue;
      const [key, values] = keyed(id.choice, [value ?? ""].flat().map(String).filter(Boolean));
      const inAddress = equal(values, new URLSearchParams(location.search).getAll(key));
      if (inAddress || equal(value, shown.values[id.choice])) continue;
      shown.values[id.choice] = value ?? "";
      stook.visit(stook.changed(stook.asChange(key, values), id.clears));
    }
  };

  document.addEventListener("input", ({ target }) => target.matches(TEXT_BOXES) && (typedIn = target.id));
  document.addEventListener("focusout", ({ target }) => target.id === typedIn && setTimeout(stook.settleControls));
  addEventListener("popstate", ({ isTrusted }) => isTrusted && stook.stopTyping());
})();
