# It checks the whole tree, since deleting a file can break a skill that the commit does not touch.
- id: skillward
  name: skillward verify
  description: Check the skills in this repository.
  entry: skillward verify
  args: [.]
  language: python
  always_run: true
  pass_filenames: false
