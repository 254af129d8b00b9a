local versions = {}

-- The resource versions of one kind are ordered as numbers. An aggregated API may use other strings, and then any
-- difference counts as newer.
function versions.isNewer(version, than)
  if not (version:match('^%d+$') and than:match('^%d+$')) then return version ~= than end
  return #version > #than or (#version == #than and version > than)
end

return versions
