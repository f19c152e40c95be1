// The fixed part of the module that runs a batch. batch_harness.py adds the programs, @batch.call,
// and @batch.data, whose first words are the number of runs and the offset of each one's record.

llvm.func @_exit(i32)
llvm.func @fflush(i64) -> i32
llvm.func @fork() -> i32
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @memcpy(!llvm.ptr, !llvm.ptr, i64) -> !llvm.ptr
llvm.func @memset(!llvm.ptr, i32, i64) -> !llvm.ptr
llvm.func @pipe(!llvm.ptr) -> i32
llvm.func @printClose()
llvm.func @printComma()
llvm.func @printI64(i64)
llvm.func @printNewline()
llvm.func @printOpen()
llvm.func @read(i32, !llvm.ptr, i64) -> i64
llvm.func @setitimer(i32, !llvm.ptr, i64) -> i32
llvm.func @signal(i32, i64) -> i64
llvm.func @waitpid(i32, i64, i32) -> i32
llvm.func @write(i32, !llvm.ptr, i64) -> i64

// A child makes the runs. If one kills it, another child goes on from the next, so that a crash
// costs no second compilation. A byte in the pipe stands for each run that was begun.
llvm.func @main() {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %none = llvm.mlir.constant(0 : i32) : i32
  %data = llvm.mlir.addressof @batch.data : !llvm.ptr
  %count = llvm.load %data : !llvm.ptr -> i64
  %bytes = llvm.call @malloc(%count) : (i64) -> !llvm.ptr
  %ends = llvm.alloca %two x i32 : (i64) -> !llvm.ptr
  %made = llvm.call @pipe(%ends) : (!llvm.ptr) -> i32
  %second = llvm.getelementptr %ends[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %from = llvm.load %ends : !llvm.ptr -> i32
  %to = llvm.load %second : !llvm.ptr -> i32
  llvm.br ^start(%zero : i64)
^start(%first: i64):
  %pid = llvm.call @fork() : () -> i32
  llvm.switch %pid : i32, ^parent [0: ^child, -1: ^done]
^child:
  llvm.call @batch.run(%first, %count, %to) : (i64, i64, i32) -> ()
  llvm.call @_exit(%none) : (i32) -> ()
  llvm.unreachable
^parent:
  %ended = llvm.call @waitpid(%pid, %zero, %none) : (i32, i64, i32) -> i32
  %begun = llvm.call @read(%from, %bytes, %count) : (i32, !llvm.ptr, i64) -> i64
  %next = llvm.add %first, %begun : i64
  %more = llvm.icmp "slt" %next, %count : i64
  llvm.cond_br %more, ^start(%next : i64), ^done
^done:
  llvm.return
}

// No interval, and half a second of CPU time for a run.
llvm.mlir.global internal @batch.timer(dense<[0, 0, 0, 500000]> : tensor<4xi64>) : !llvm.array<4 x i64>

// Prints "( ", the run's number and a line break before each run, and " )" after it.
llvm.func internal @batch.run(%first: i64, %count: i64, %pipe: i32) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %step = llvm.mlir.constant(1 : i32) : i32
  %sigsegv = llvm.mlir.constant(11 : i32) : i32
  %cpu_timer = llvm.mlir.constant(1 : i32) : i32
  %timer = llvm.mlir.addressof @batch.timer : !llvm.ptr
  %data = llvm.mlir.addressof @batch.data : !llvm.ptr
  llvm.br ^reset(%step : i32)
^reset(%signal: i32):  // LLVM's handlers would print a stack.
  %handler = llvm.call @signal(%signal, %zero) : (i32, i64) -> i64
  %following = llvm.add %signal, %step : i32
  %left = llvm.icmp "sle" %following, %sigsegv : i32
  llvm.cond_br %left, ^reset(%following : i32), ^run(%first : i64)
^run(%number: i64):
  %next = llvm.add %number, %one : i64
  %written = llvm.call @write(%pipe, %data, %one) : (i32, !llvm.ptr, i64) -> i64
  %set = llvm.call @setitimer(%cpu_timer, %timer, %zero) : (i32, !llvm.ptr, i64) -> i32
  llvm.call @printOpen() : () -> ()
  llvm.call @printI64(%number) : (i64) -> ()
  llvm.call @printNewline() : () -> ()
  %before = llvm.call @fflush(%zero) : (i64) -> i32
  %entry = llvm.getelementptr %data[%next] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %offset = llvm.load %entry : !llvm.ptr -> i64
  %record = llvm.getelementptr %data[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.call @batch.call(%data, %record) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.call @printClose() : () -> ()
  %more = llvm.icmp "slt" %next, %count : i64
  llvm.cond_br %more, ^run(%next : i64), ^done
^done:
  %after = llvm.call @fflush(%zero) : (i64) -> i32
  llvm.return
}

// Prints the sizes and the elements that a memref descriptor stands for.
llvm.func internal @batch.print(%descriptor: !llvm.ptr, %rank: i64, %width: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %second = llvm.getelementptr %descriptor[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %third = llvm.getelementptr %descriptor[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %strides = llvm.getelementptr %sizes[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  llvm.br ^test(%zero : i64)
^test(%axis: i64):
  %more = llvm.icmp "slt" %axis, %rank : i64
  llvm.cond_br %more, ^size, ^elements
^size:
  %place = llvm.getelementptr %sizes[%axis] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %size = llvm.load %place : !llvm.ptr -> i64
  llvm.call @printI64(%size) : (i64) -> ()
  llvm.call @printComma() : () -> ()
  %next = llvm.add %axis, %one : i64
  llvm.br ^test(%next : i64)
^elements:
  llvm.call @printNewline() : () -> ()
  %base = llvm.load %second : !llvm.ptr -> !llvm.ptr
  %offset = llvm.load %third : !llvm.ptr -> i64
  llvm.call @batch.elements(%base, %offset, %sizes, %strides, %rank, %width)
    : (!llvm.ptr, i64, !llvm.ptr, !llvm.ptr, i64, i64) -> ()
  llvm.call @printNewline() : () -> ()
  llvm.return
}

llvm.func internal @batch.elements(
    %base: !llvm.ptr, %offset: i64, %sizes: !llvm.ptr, %strides: !llvm.ptr, %rank: i64, %width: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %word = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %is_element = llvm.icmp "eq" %rank, %zero : i64
  llvm.cond_br %is_element, ^element, ^test(%zero, %offset : i64, i64)
^element:
  %bytes = llvm.mul %offset, %width : i64
  %place = llvm.getelementptr %base[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.store %zero, %word : i64, !llvm.ptr
  %copied = llvm.call @memcpy(%word, %place, %width) : (!llvm.ptr, !llvm.ptr, i64) -> !llvm.ptr
  %bits = llvm.load %word : !llvm.ptr -> i64
  llvm.call @printI64(%bits) : (i64) -> ()
  llvm.call @printComma() : () -> ()
  llvm.return
^test(%index: i64, %start: i64):
  %size = llvm.load %sizes : !llvm.ptr -> i64
  %more = llvm.icmp "slt" %index, %size : i64
  llvm.cond_br %more, ^row, ^done
^row:
  %inner_sizes = llvm.getelementptr %sizes[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %inner_strides = llvm.getelementptr %strides[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %inner_rank = llvm.sub %rank, %one : i64
  llvm.call @batch.elements(%base, %start, %inner_sizes, %inner_strides, %inner_rank, %width)
    : (!llvm.ptr, i64, !llvm.ptr, !llvm.ptr, i64, i64) -> ()
  %stride = llvm.load %strides : !llvm.ptr -> i64
  %next = llvm.add %index, %one : i64
  %next_start = llvm.add %start, %stride : i64
  llvm.br ^test(%next, %next_start : i64, i64)
^done:
  llvm.return
}

// The programs' malloc. A fixed pattern shows an element that is never written, and the margins
// keep one program's stray writes from the next.
llvm.func internal @batch.malloc(%size: i64) -> !llvm.ptr {
  %margins = llvm.mlir.constant(1024 : i64) : i64
  %pattern = llvm.mlir.constant(0x5B : i32) : i32
  %whole = llvm.add %size, %margins : i64
  %block = llvm.call @malloc(%whole) : (i64) -> !llvm.ptr
  %filled = llvm.call @memset(%block, %pattern, %whole) : (!llvm.ptr, i32, i64) -> !llvm.ptr
  llvm.store %whole, %block : i64, !llvm.ptr
  %memory = llvm.getelementptr %block[512] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %memory : !llvm.ptr
}

// Overwrites the block, its size too: a later read gets a wrong value, and a second free crashes.
llvm.func internal @batch.free(%memory: !llvm.ptr) {
  %pattern = llvm.mlir.constant(0x6D : i32) : i32
  %block = llvm.getelementptr %memory[-512] : (!llvm.ptr) -> !llvm.ptr, i8
  %whole = llvm.load %block : !llvm.ptr -> i64
  %filled = llvm.call @memset(%block, %pattern, %whole) : (!llvm.ptr, i32, i64) -> !llvm.ptr
  llvm.return
}
