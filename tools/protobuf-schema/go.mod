module kubevitals/tools/protobuf-schema

go 1.26.0

require github.com/emicklei/proto v1.14.3
