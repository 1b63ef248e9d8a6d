// The Django admin on SQLite, with 150 users: sign in, add and edit one, then search for three and delete them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePorts, ROOT } from "../../tests/support/site.mjs";
import { button, checkbox, field, link, select } from "./player.mjs";
import { serve } from "./process.mjs";

const PYTHON = join(ROOT, "target/django/bin/python");
const PASSWORDS = ["correct horse 7", "lovelace-1815"];
/** Hashing in earnest would be much of the job's time. */
const HASHERS = '\nPASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]';
const SEED = `from django.contrib.auth.models import User
User.objects.create_superuser("root", password="${PASSWORDS[0]}")
names = [f"member{n}" for n in range(146)] + ["temp1", "temp2", "temp3"]
User.objects.bulk_create(User(username=name, email=f"{name}@shop.example") for name in names)`;
const QUERY = `import sqlite3, json
print(json.dumps(list(sqlite3.connect("db.sqlite3").execute("select username, first_name, email, is_staff from auth_user order by 1"))))`;

const steps = (origin) => [
  { open: `${origin}/admin/` },
  {
    fill: [
      [field("Username"), "root"],
      [field("Password"), PASSWORDS[0]],
    ],
  },
  { click: button("Log in"), loads: true },
  { click: link("Users"), loads: true },
  { click: link("Add user"), loads: true },
  {
    fill: [
      [field("Username"), "ada"],
      [field("Password"), PASSWORDS[1]],
      [field("Password confirmation"), PASSWORDS[1]],
    ],
  },
  { click: button("Save"), loads: true, see: "was added successfully" },
  {
    fill: [
      [field("First name"), "Ada"],
      [field("Email address"), "ada@shop.example"],
      [checkbox("Staff status"), "true"],
    ],
  },
  { click: button("Save"), loads: true, see: "was changed successfully" },
  { fill: [[field("Search"), "temp"]] },
  { click: button("Search"), loads: true, see: "3 results" },
  {
    fill: [
      [checkbox("Select all objects on this page for an action"), "true"],
      [select("Action"), "Delete selected users"],
    ],
  },
  { click: button("Go"), loads: true },
  { click: button("Yes, I’m sure"), loads: true, see: "Successfully deleted 3 users" },
];

export async function django() {
  const [cwd, [port]] = [mkdtempSync(join(tmpdir(), "bench-django-")), await freePorts(1)];
  const origin = `http://127.0.0.1:${port}`;
  const python = (...words) => execFileSync(PYTHON, words, { cwd });
  python("-m", "django", "startproject", "shop", ".");
  appendFileSync(join(cwd, "shop/settings.py"), HASHERS);
  python("manage.py", "migrate");
  python("manage.py", "shell", "-c", SEED);
  const [seeded, live] = ["seed.sqlite3", "db.sqlite3"].map((name) => join(cwd, name));
  copyFileSync(live, seeded);
  const close = await serve(PYTHON, ["manage.py", "runserver", "--noreload", `127.0.0.1:${port}`], { cwd }, origin);

  function verify() {
    const users = JSON.parse(python("-c", QUERY));
    assert.deepEqual(
      [users.length, ...users.filter(([name]) => !name.startsWith("member"))],
      [148, ["ada", "Ada", "ada@shop.example", 1], ["root", "", "", 1]],
    );
  }
  function begin() {
    copyFileSync(seeded, live);
    return { steps: steps(origin), verify };
  }
  return { begin, close, needsWarmUp: true };
}
