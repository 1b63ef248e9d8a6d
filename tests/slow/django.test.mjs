// A real job in a real application: the Django admin, on SQLite.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/site.mjs";
import { eventually, homeFor, refOf } from "../support/tabwire.mjs";

const PYTHON = join(ROOT, "target/django/bin/python");
const PASSWORD = "correct horse 7";

async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

test("log in, create a user, filter, run a bulk action and read the table", async (t) => {
  const home = homeFor(t);
  const options = { cwd: home.folder, env: home.env, encoding: "utf8" };
  const python = (...args) => execFileSync(PYTHON, args, options);
  python("-m", "django", "startproject", "shop", ".");
  python("manage.py", "migrate");
  const seed = `from django.contrib.auth.models import User
User.objects.create_superuser("root", password="${PASSWORD}")
for name in ["temp1", "temp2", "temp3", "keeper"]: User.objects.create(username=name, is_active=name == "keeper")`;
  python("manage.py", "shell", "-c", seed);
  const address = `127.0.0.1:${await freePort()}`;
  const server = spawn(PYTHON, ["manage.py", "runserver", "--noreload", address], { ...options, stdio: "ignore" });
  t.after(() => server.kill());
  await eventually(() => fetch(`http://${address}/admin/login/`).then(Boolean, () => false));

  const agent = await home.connect();
  const fill = (fields, submit) =>
    agent.ok("fill", { fields: Object.entries(fields).map(([target, value]) => ({ target, value })), submit });
  await agent.ok("navigate", { url: `http://${address}/admin/` });
  const index = await fill({ Username: "root", Password: PASSWORD }, true);
  assert.match(index, /# Site administration/);

  await agent.click(refOf(index, "Users"));
  await agent.click("Add user");
  assert.match(
    await fill({ Username: "ada", Password: "lovelace-1815", "Password confirmation": "lovelace-1815" }, true),
    /was added successfully/,
  );
  await fill({ "Email address": "ada@shop.example", "Staff status": "true" });
  assert.match(await agent.click('button "Save"'), /was changed successfully/);

  const filter = (await agent.ok("find", { query: "css=a[href*='is_active__exact=0']" })).match(/e\d+/)[0];
  assert.match(await agent.click(filter), /3 users/);
  assert.match(
    await fill({ "Select all objects on this page for an action": "true", Action: "Delete selected users" }),
    /3 of 3 selected/,
  );
  await agent.click('button "Go"');
  assert.match(await agent.click("Yes, I’m sure"), /Successfully deleted 3 users/);

  await agent.click("Clear all filters");
  const table = await agent.ok("read", { format: "tables", target: "css=#result_list" });
  assert.match(table, /\| ada \| ada@shop.example \|.*\| True \|\n.*\| keeper \|.*\| False \|\n.*\| root \|/);

  const query =
    "import sqlite3, json; print(json.dumps(list(sqlite3.connect('db.sqlite3').execute('select username, email, is_staff from auth_user order by 1'))))";
  assert.deepEqual(JSON.parse(python("-c", query)), [
    ["ada", "ada@shop.example", 1],
    ["keeper", "", 0],
    ["root", "", 1],
  ]);
  python(
    "manage.py",
    "shell",
    "-c",
    "from django.contrib.auth import authenticate; assert authenticate(username='ada', password='lovelace-1815')",
  );
});
